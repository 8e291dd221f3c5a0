"""Ends a reply at a stop sequence, for a model whose service will not."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from folkmoot.core.model import Reply


class StopCutter:
    """Cuts one reply, both as it streams and when it is whole."""

    def __init__(self, stop: str | Sequence[str], on_text: Callable[[str], None] | None) -> None:
        self._stops = list(filter(None, [stop] if isinstance(stop, str) else stop))
        self._on_text = on_text
        self._held = ""
        """Text that may turn out to be the start of a stop sequence."""
        self._stopped = False

    def feed(self, piece: str) -> None:
        if self._stopped:
            return
        text = self._held + piece
        end = self._first_stop(text)
        self._stopped = end is not None
        if end is None:
            earliest = max(0, len(text) - max(map(len, self._stops), default=0))
            starts = (at for at in range(earliest, len(text)) if self._begins_stop(text[at:]))
            end = next(starts, len(text))
            self._held = text[end:]
        self._show(text[:end])

    def finish(self, reply: Reply) -> Reply:
        if not self._stopped:
            self._show(self._held)
        end = self._first_stop(reply.text)
        if end is None:
            return reply
        # Calls follow the text, so a model that had been stopped would have made none.
        return replace(reply, text=reply.text[:end], finish="stop", calls=(), carry="")

    def _first_stop(self, text: str) -> int | None:
        """Where the sequence that is completed first begins, however the text was split."""
        found = [(at + len(stop), at) for stop in self._stops if (at := text.find(stop)) >= 0]
        return min(found)[1] if found else None

    def _begins_stop(self, text: str) -> bool:
        return any(stop.startswith(text) for stop in self._stops)

    def _show(self, text: str) -> None:
        if text and self._on_text:
            self._on_text(text)
