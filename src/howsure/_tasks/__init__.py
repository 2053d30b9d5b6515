"""The kinds of prediction that can be evaluated."""
