"""Multi-label classification: each row has any number of labels."""
