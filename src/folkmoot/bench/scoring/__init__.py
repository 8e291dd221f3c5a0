"""Finds the answer in a result, and says what it is worth."""
