"""Calling a model: a function, a chat endpoint, or a file of its predictions."""
