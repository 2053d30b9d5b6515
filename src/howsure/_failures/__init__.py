"""The rows that the model gets wrong: how many, which, and examples."""
