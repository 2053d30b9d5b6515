"""The statistics: a file for each family of measures, and the methods that serve them all."""
