"""Whoever fills a seat, a model, Python code or a person, and how each takes a turn."""
