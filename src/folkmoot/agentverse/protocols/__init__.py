"""The protocols that run a translated config."""
