"""Gets a store's commits onto the disk within a second, without making a turn wait for it."""

import logging
import os
import threading
from pathlib import Path

SYNC_SECONDS = 1.0


class Syncer:
    """Syncs the write-ahead log. SQLite itself syncs whatever it moves from there to the store."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._timer: threading.Timer | None = None
        self._behind = False

    def soon(self) -> None:
        """Call it after each commit. A thread does the work, so a run may go quiet or block."""
        self._behind = True
        if self._timer is None:
            timer = self._timer = threading.Timer(SYNC_SECONDS, self._due)
            timer.daemon = True
            try:
                timer.start()
            except RuntimeError:  # No thread can start while the interpreter exits.
                self._due()

    def _due(self) -> None:
        # Cleared first, so that a commit made during the sync gets one of its own.
        self._timer = None
        if self._behind:
            self.now()

    def now(self) -> None:
        """The timer is left running, since many runs may end within its second."""
        self._behind = False
        try:
            # SQLite holds no lock on this file, which closing it here would drop.
            with self._log.open("r+b", buffering=0) as log:
                os.fsync(log.fileno())
        except FileNotFoundError:
            pass
        except OSError as error:
            logging.getLogger("folkmoot").warning(
                "%s cannot be synced (%s), so a power cut could lose the latest events. "
                "Check its disk.",
                self._log,
                error.strerror,
            )

    def finish(self) -> None:
        if timer := self._timer:
            timer.cancel()
            self._due()
