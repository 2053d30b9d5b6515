"""The evaluation as it is saved."""
