"""Does 95% mean 95%? A seeded simulation of howsure's public functions."""
