"""A document's tables as LaTeX, to be put in a paper."""
