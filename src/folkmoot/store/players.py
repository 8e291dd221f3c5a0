"""The links by which players enter a served run. They are files beside the store."""

import json
from contextlib import suppress
from pathlib import Path


def revoke_players(home: Path, run: str) -> None:
    """End the links to a run. `home` is the server's folder beside the store."""
    for file in players_of(home, run):
        file.unlink(missing_ok=True)


def players_of(home: Path, run: str) -> dict[Path, str]:
    """Each link's file, with its seat."""
    found = {}
    for file in (home / "players").glob("*"):
        with suppress(FileNotFoundError, ValueError, KeyError):
            if (link := json.loads(file.read_bytes()))["run"] == run:
                found[file] = link["seat"]
    return found
