"""Runs a scenario over data or many seeds, beside baselines, and says what the results show."""
