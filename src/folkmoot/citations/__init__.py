"""Pure functions that check what a speech cites and quotes against its sources."""
