"""Finding the truth, the model and the baselines among columns that nobody named."""
