"""A plan and its data become an evaluation."""
