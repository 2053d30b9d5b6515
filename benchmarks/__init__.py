"""Measurements of coverage and speed. Each writes its table in the docs."""
