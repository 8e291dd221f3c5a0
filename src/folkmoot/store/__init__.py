"""Where runs are kept: a SQLite file, or a PostgreSQL database."""

from folkmoot.store.opening import StoreLike, default_path, find_store, open_store
from folkmoot.store.run_store import RunStore, RunSummary
from folkmoot.store.sqlite import SqliteStore

__all__ = [
    "RunStore",
    "RunSummary",
    "SqliteStore",
    "StoreLike",
    "default_path",
    "find_store",
    "open_store",
]
