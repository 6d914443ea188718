"""Forecasting methods, and tests of a series' past. They use NumPy and SciPy alone, since a job fits hundreds."""
