"""From what users bring to predictions and a design."""
