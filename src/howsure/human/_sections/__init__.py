"""A study's sections, for a page of its own or for a report."""
