"""Predicting the time to an event, where follow-up may end before it."""
