"""Ranking systems by pairwise votes."""
