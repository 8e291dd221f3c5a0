"""The links by which players enter a served run. They are files beside the store."""

import json
from contextlib import suppress
from pathlib import Path


def revoke_players(home: Path, run: str) -> None:
    """End the links to a run. `home` is the server's folder beside the store."""
    for file in (home / "players").glob("*"):
        with suppress(FileNotFoundError, ValueError, KeyError):
            if json.loads(file.read_bytes())["run"] == run:
                file.unlink()
