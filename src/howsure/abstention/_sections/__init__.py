"""Abstention and inputs that are out of scope, on the page."""
