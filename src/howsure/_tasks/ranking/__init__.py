"""Search and recommendation: a list of results for each query, against judged items."""
