"""What every topic stands on: data, metrics and inference."""
