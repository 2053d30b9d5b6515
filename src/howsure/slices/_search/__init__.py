"""Finding weak slices that nobody declared."""
