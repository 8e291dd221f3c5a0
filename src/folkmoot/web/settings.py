"""What a server is started with."""

from dataclasses import dataclass, field
from pathlib import Path

from folkmoot.core.store_files import web_folder_of
from folkmoot.store import RunStore

PAGE = Path(__file__).parent / "page"


@dataclass(frozen=True)
class Caps:
    """docs/limits.md states these."""

    body_bytes: int = 2_000_000
    file_bytes: int = 50_000_000
    upload_bytes: int = 200_000_000
    upload_files: int = 200
    seats: int = 10_000
    runs: int = 8
    streams: int = 64
    player_streams: int = 8


@dataclass(frozen=True)
class Settings:
    token: str = field(repr=False)
    store: RunStore
    folder: Path
    """Where the user's own scenarios and bench reports are."""
    port: int
    names: frozenset[str] = frozenset()
    """What the server may be called, besides loopback's names."""
    exposed: bool = False
    """It listens beyond loopback, and so may also be called by any IP address."""
    model: str | None = None
    caps: Caps = Caps()

    @property
    def home(self) -> Path:
        """For uploads and players' links, which last as long as the runs do."""
        return web_folder_of(self.store.path)
