"""A run's log: its events, what they cost, and outside work that must happen once."""
