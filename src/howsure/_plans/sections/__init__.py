"""The sections that only the run of a plan has."""
