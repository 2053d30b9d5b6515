"""What a model takes: texts, images or table rows."""
