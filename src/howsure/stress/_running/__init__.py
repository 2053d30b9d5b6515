"""A run: from the tests that a user names to the result."""
