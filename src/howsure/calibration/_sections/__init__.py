"""Calibration and prediction intervals, on the page."""
