"""Generated text, held against references."""
