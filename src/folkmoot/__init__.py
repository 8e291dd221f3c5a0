"""Conversations among language-model agents."""
