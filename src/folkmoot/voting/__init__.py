"""Ballot papers, and the methods that count them."""
