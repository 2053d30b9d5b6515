"""From scores to decisions: curves, thresholds and what their errors cost."""
