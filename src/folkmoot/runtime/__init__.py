"""The event loop that conversations share, and the tasks that run on it."""
