"""Translates an AgentVerse config into a scenario."""
