"""Reading the labels, and what a classifier said in any of its forms."""
