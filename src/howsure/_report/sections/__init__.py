"""The sections of a report, one to a file. Each turns results into blocks, and computes nothing."""
