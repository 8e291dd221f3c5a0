"""Builds a memo from a run's findings, with its quotations checked. It calls no model."""
