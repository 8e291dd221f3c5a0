"""Runs on disk."""

from folkmoot.store.sqlite import RunSummary, SqliteStore, default_path, open_store

__all__ = ["RunSummary", "SqliteStore", "default_path", "open_store"]
