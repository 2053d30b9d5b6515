"""Reads a plan's rows, scores them, and runs its analyses. It knows none by name."""
