"""Behavioural checks, in the manner of CheckList."""
