"""Predicting one class out of two or more."""
