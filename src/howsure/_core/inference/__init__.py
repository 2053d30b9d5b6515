"""Intervals, tests, multiplicity and test-set size."""
