"""Hostile inputs: adversarial edits and prompt injection."""
