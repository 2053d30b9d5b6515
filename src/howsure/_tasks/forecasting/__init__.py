"""Forecasts of one time series or many."""
