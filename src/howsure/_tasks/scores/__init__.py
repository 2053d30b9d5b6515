"""Ready-made scores, one for each row."""
