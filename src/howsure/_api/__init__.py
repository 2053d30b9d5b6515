"""The public calls: arguments in, results out."""
