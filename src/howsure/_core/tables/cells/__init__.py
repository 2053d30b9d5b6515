"""The values in cells: as series, as numbers and as dates."""
