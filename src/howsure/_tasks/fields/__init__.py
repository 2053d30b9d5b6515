"""Extracted fields: records, as objects or as JSON text."""
