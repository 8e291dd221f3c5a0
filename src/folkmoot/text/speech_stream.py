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
        self._start()

    def feed(self, chunk: str) -> None:
        self._take(self._cleaner.feed(chunk))
        if not self._cap or self._within(self._cap // 2):
            self._show_up_to(len(self._text))
        elif self._within(self._cap):
            self._show_up_to(self._shown + last_sentence_end(self._text[self._shown :]))

    def finish(self, kept: Callable[[str], str]) -> None:
        """`kept` gives what the message will hold of the whole text."""
        self._take(self._cleaner.rest())
        self._show_up_to(len(kept(self._text)))

    def _start(self) -> None:
        self._restarts, self._text, self._shown = self._cleaner.restarts, "", 0
        self._least = self._most = 0
        """Bounds on the text's tokens, which spare a count of all of it for each piece."""

    def _take(self, text: str) -> None:
        if self._restarts != self._cleaner.restarts:
            self._start()
        self._text += text
        self._most += estimate(text)

    def _within(self, tokens: int) -> bool:
        if self._least <= tokens < self._most:
            self._least = self._most = estimate(self._text)
        return self._most <= tokens

    def _show_up_to(self, end: int) -> None:
        if end > self._shown:
            self._show(self._text[self._shown : end], not self._shown)
            self._shown = end
