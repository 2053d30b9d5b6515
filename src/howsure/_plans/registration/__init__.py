"""What was fixed before the results were seen, and the decision log that holds it."""
