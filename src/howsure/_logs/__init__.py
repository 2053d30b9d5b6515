"""The logs of evaluation harnesses, and long tables of scores, in a report."""
