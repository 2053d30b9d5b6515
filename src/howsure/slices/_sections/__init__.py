"""Where the model is weaker, on the page."""
