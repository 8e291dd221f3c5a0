"""Shows a speech as it is written, holding back what the final message may not have."""

from collections.abc import Callable

from folkmoot.text.reply_cleaning import Cleaner
from folkmoot.text.sentences import last_sentence_end
from folkmoot.text.tokens import estimate


class SpeechStream:
    """Past half of its cap, a speech is shown in whole sentences, since any may be the last."""

    def __init__(
        self, cleaner: Cleaner, cap: int | None, show: Callable[[str, bool], None]
    ) -> None:
        """`show` gets each piece, and whether it starts the speech over."""
        self._cleaner, self._cap, self._show = cleaner, cap, show
        self._restarts = cleaner.restarts
        self._text, self._shown = "", 0

    def feed(self, chunk: str) -> None:
        self._take(self._cleaner.feed(chunk))
        size = estimate(self._text) if self._cap else 0
        if not self._cap or size <= self._cap // 2:
            self._show_up_to(len(self._text))
        elif size <= self._cap:
            self._show_up_to(self._shown + last_sentence_end(self._text[self._shown :]))

    def finish(self, kept: Callable[[str], str]) -> None:
        """`kept` gives what the message will hold of the whole text."""
        self._take(self._cleaner.rest())
        self._show_up_to(len(kept(self._text)))

    def _take(self, text: str) -> None:
        if self._restarts != self._cleaner.restarts:
            self._restarts, self._text, self._shown = self._cleaner.restarts, "", 0
        self._text += text

    def _show_up_to(self, end: int) -> None:
        if end > self._shown:
            self._show(self._text[self._shown : end], not self._shown)
            self._shown = end
