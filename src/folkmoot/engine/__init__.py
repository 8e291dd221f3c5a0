"""Runs a protocol: the Floor, its rounds and branches, and how a run ends."""
