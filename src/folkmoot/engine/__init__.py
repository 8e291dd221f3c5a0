"""Runs a protocol over a log. docs/architecture.md walks through these modules."""
