"""Entities: spans of a text, each with a type."""
