"""What every section is written with: the results by name, and shared phrases."""
