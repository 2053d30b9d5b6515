"""Other conditions, on the page."""
