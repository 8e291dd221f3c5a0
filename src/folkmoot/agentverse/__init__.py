"""AgentVerse's configs as ordinary scenarios, and the two protocols that those scenarios name."""
