"""Follows the manual as a reader would. CONTRIBUTING.md says how to write an example."""
