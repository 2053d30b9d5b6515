"""A stress run's sections, for a page of its own or for a report."""
