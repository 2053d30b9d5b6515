"""A blinded study: its description, its store, and the server that raters use."""

from howsure.human._collecting.database import is_study
from howsure.human._collecting.results import read_study

__all__ = ["is_study", "read_study"]
