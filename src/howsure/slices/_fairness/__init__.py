"""Is it fair enough to release? The usual criteria, between the slices of a column."""
