"""A blinded study: its description, its store, and the server that raters use."""

from howsure._study.database import is_study
from howsure._study.results import read_study

__all__ = ["is_study", "read_study"]
