"""The table of systems by datasets, with their average and their ranks."""
