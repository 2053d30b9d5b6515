"""Changing inputs at several severities, and measuring what that does."""
