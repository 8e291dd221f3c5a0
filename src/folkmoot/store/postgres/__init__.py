"""The store in PostgreSQL. It needs the `postgres` extra, so it is imported on first use."""
