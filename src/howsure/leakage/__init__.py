"""Is the test set fair? Test rows that the model may have seen, and columns that give it away."""

from howsure.leakage._check import check
from howsure.leakage._results import Check, Leakage, Predictor

__all__ = ["Check", "Leakage", "Predictor", "check"]
