"""A metric laid over some rows: its value, and what an interval needs to know."""
