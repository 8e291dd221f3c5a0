"""The seats' tools in one run, and what the engine lends them."""

import hashlib
import sys
import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from folkmoot.core.codec import as_json, encode, valid_text
from folkmoot.core.embedder import Embedded, Embedder, WordEmbedder, word_embedder_of
from folkmoot.core.events import Audience, Call, GivenFile, Note, ToolResult, Toolset
from folkmoot.core.files import make_private_folder
from folkmoot.core.model import ToolSpec
from folkmoot.core.passages import Passage
from folkmoot.core.privacy import Privacy
from folkmoot.core.suspension import Suspension
from folkmoot.core.tool import FileToolkit, OncePerRun, Tool, ToolContext, ToolError
from folkmoot.log.journal import Journal
from folkmoot.log.ledger import Ledger, prompt_budget
from folkmoot.models.environment import load_dotenv
from folkmoot.seats.cast import Cast
from folkmoot.seats.hand_off import HAND_OFF
from folkmoot.text.tokens import estimate, weigh

FILE_SHARE = 3
"""Files that are given whole take at most one part in so many of a seat's budget."""


class Toolsets:
    """A seat's list of tools is recorded at its first turn, and is then fixed for the run.

    So recorded turns can be gone through again without starting a server or reading a corpus.
    """

    def __init__(
        self,
        cast: Cast,
        journal: Journal,
        ledger: Ledger,
        go_live: Callable[[], None],
        call_user: Callable[..., Awaitable[Any]],
        workspace: Callable[[], Path],
        privacy: Callable[[], Privacy],
    ) -> None:
        self._cast, self._journal, self._ledger = cast, journal, ledger
        self._go_live, self._call_user = go_live, call_user
        self._folder, self._find_privacy = workspace, privacy
        self._ready: dict[str, dict[str, Tool]] = {}
        self._privacy: Privacy | None = None
        self._gathering = threading.Lock()
        self._bookmarks: dict[str, int] = {}
        self._events_read = 0
        self._marking = threading.Lock()
        self._anyone_cites: bool | None = None
        self._once = OncePerRun()
        self._readers: list[tuple[Container[str], list[str]]] = []
        """Each set of files, with the seats that have it."""
        self._file_keys: dict[tuple[str, tuple[Passage, ...]], str] = {}

    def recorded(self, seat: str) -> Toolset | None:
        if not self._cast.toolkits.get(seat):
            return None
        return self._journal.find(f"tools/{seat}", Toolset)

    def files_of(self, toolset: Toolset) -> list[GivenFile]:
        return [file for key in toolset.files if (file := self._journal.find(key, GivenFile))]

    async def read_files(self) -> None:
        """Read every seat's files, so that a bad one is named before anything is paid for."""
        await self._once("files", self._read_files)

    async def _read_files(self) -> None:
        kits: dict[FileToolkit, list[str]] = {}
        for seat, own in self._cast.toolkits.items():
            for kit in own if self._takes_turns(seat) else ():
                if isinstance(kit, FileToolkit):
                    kits.setdefault(kit, []).append(seat)
        readers = []
        for toolkit, seats in kits.items():
            self._go_live()
            # The keys in it are kept out of the files' text.
            load_dotenv()
            try:
                readers.append((await toolkit.read_files(self.context(seats[0])), seats))
            except ToolError as error:
                raise _not_ready(seats[0], error) from None
        self._readers = readers

    def _takes_turns(self, seat: str) -> bool:
        agent = self._cast.agents[seat]
        return not (agent.human or agent.absent)

    async def list_for(self, seat: str, *, with_files: bool = True) -> Toolset | None:
        """`with_files` is false for a seat whose prompt has begun, and has no place for them."""
        if not self._cast.toolkits.get(seat) or self.recorded(seat):
            return self.recorded(seat)
        toolset = await self._listed(seat, with_files=with_files)
        return self.recorded(seat) or self._journal.add(toolset)

    @property
    def any_recorded(self) -> bool:
        """Whether a seat has had tools other than `hand_off`, which follows from the seats."""
        listed = filter(None, map(self.recorded, self._cast.toolkits))
        return any(tool.name != HAND_OFF for toolset in listed for tool in toolset.tools)

    async def changed(self) -> list[str]:
        """The seats whose tools or whole files are no longer those on the record."""
        changed = []
        for seat in self._cast.toolkits:
            # Tools that are not ready stop the run only if their seat is asked.
            with suppress(Suspension):
                if then := self.recorded(seat):
                    now = await self._listed(seat, with_files=True)
                    changed += [seat] if replace(now, run=then.run, seq=then.seq) != then else []
        return changed

    async def _listed(self, seat: str, *, with_files: bool) -> Toolset:
        tools = (await self.tools_of(seat)).values()
        files = [file for tool in tools for file in tool.files.items()] if with_files else []
        return Toolset(
            key=f"tools/{seat}",
            audience=(seat,),
            seat=seat,
            tools=tuple(
                ToolSpec(t.name, valid_text(t.description), as_json(dict(t.parameters)))
                for t in tools
            ),
            citing=tuple(tool.name for tool in tools if tool.cites),
            dated=any(tool.dated for tool in tools),
            files=tuple(self._record_file(*file) for file in files),
            complete=bool(files) and all(tool.complete for tool in tools if tool.cites),
        )

    def _record_file(self, path: str, passages: tuple[Passage, ...]) -> str:
        """Its key in the log, which has it once however many seats are given it."""
        if (path, passages) not in self._file_keys:
            seats = [seat for held, seats in self._readers if path in held for seat in seats]
            audience: Audience = None if len(seats) == len(self._cast.names) else tuple(seats)
            digest = hashlib.sha256(encode([audience, passages]).encode()).hexdigest()
            key = self._file_keys[path, passages] = f"file/{digest[:16]}"
            if not self._journal.at(key):
                self._journal.add(GivenFile(key=key, audience=audience, passages=passages))
        return self._file_keys[path, passages]

    async def tools_of(self, seat: str) -> dict[str, Tool]:
        if seat not in self._ready:
            self._go_live()
            load_dotenv()
            await self.read_files()
            context = replace(self.context(seat), file_room=self._file_room(seat))
            try:
                tools = [t for kit in self._cast.toolkits[seat] for t in await kit(context)]
                if twice := [name for name, n in Counter(t.name for t in tools).items() if n > 1]:
                    raise ToolError(f'Two tools are called "{twice[0]}". Give one another `name`.')
            except ToolError as error:
                raise _not_ready(seat, error) from None
            self._ready[seat] = {tool.name: tool for tool in tools}
        return self._ready[seat]

    def _file_room(self, seat: str) -> int:
        window, cap = self._cast.model_of(seat).window, self._cast.agents[seat].max_tokens
        return (prompt_budget(self._ledger.limits, window, cap) or sys.maxsize) // FILE_SHARE

    async def lacks_sources(self, seat: str) -> bool:
        """Whether it must give evidence and cannot. A chair beside seats that can need not."""
        cast, own = self._cast, self.recorded(seat)
        if seat not in cast.must_cite or (own and own.citing):
            return False
        if cast.agents[seat].evidence == "required":
            return True
        if self._anyone_cites is None:
            self._anyone_cites = await self._find_a_source()
        return not self._anyone_cites

    async def _find_a_source(self) -> bool:
        for seat in filter(self._cast.toolkits.get, self._cast.names):
            if listed := self.recorded(seat):
                if listed.citing:
                    return True
            elif any(tool.cites for tool in (await self.tools_of(seat)).values()):
                return True
        return False

    def context(self, seat: str, room: int = 0) -> ToolContext:
        """What the seat's tools are lent. `room` is the most tokens for a result."""
        return ToolContext(
            seat,
            self._workspace,
            self._call_user,
            self.embedder(seat),
            self._journal.warn,
            self.privacy,
            room=room or self._ledger.limits.tool_result,
            tokens=estimate,
            bookmark=self._bookmark,
            lacks=partial(self._note_gap, seat),
            once=self._once,
            application=self._cast.application,
        )

    def _bookmark(self, name: str) -> int | None:
        with self._marking:
            new = self._journal.events[self._events_read :]
            self._events_read += len(new)
            self._bookmarks.update(
                event.bookmark for event in new if isinstance(event, ToolResult) and event.bookmark
            )
            return self._bookmarks.get(name)

    def _note_gap(self, seat: str, cause: str, names: Sequence[str]) -> None:
        """Apart from the warning, which is given once however many seats it concerns."""
        journal, key = self._journal, f"gap/{cause}/{seat}"
        if not journal.at(key):
            text, lacking = f"{seat} goes on without a {cause}.", [*map(valid_text, names[:20])]
            journal.add(Note(key=key, text=text, data={"lacking": lacking}, gap=(seat, cause)))

    def privacy(self) -> Privacy:
        """Which files the run keeps from its seats. The first call reads the disk."""
        with self._gathering:
            self._privacy = self._privacy or self._find_privacy()
            return self._privacy

    def embedder(self, seat: str) -> Embedder | None:
        embedder = self._cast.embedder
        return embedder and _MeteredEmbedder(
            embedder, seat, self._journal, self._ledger, self._go_live
        )

    def _workspace(self) -> Path:
        folder = self._folder()
        make_private_folder(folder)
        return folder


def _not_ready(seat: str, error: ToolError) -> Suspension:
    return Suspension("failed", f"{seat}'s tools are not ready. {error}", "tools")


@dataclass(frozen=True, slots=True)
class _MeteredEmbedder:
    """An embedder whose calls are reserved and counted like any other."""

    _embedder: Embedder
    _seat: str
    _journal: Journal
    _ledger: Ledger
    _go_live: Callable[[], None]

    @property
    def name(self) -> str:
        return self._embedder.name

    @property
    def window(self) -> int:
        return self._embedder.window

    def cost(self, tokens: int, _: int = 0) -> float | None:
        return self._embedder.cost(tokens)

    async def count(self, texts: Sequence[str]) -> list[int]:
        return await self._embedder.count(texts)

    @property
    def words(self) -> WordEmbedder | None:
        words = word_embedder_of(self._embedder)
        return words and _MeteredWords(words, self)

    async def __call__(self, texts: Sequence[str]) -> Embedded:
        return await self.counted(weigh(texts), partial(self._embedder, texts))

    async def counted(self, size: int, embed: Callable[[], Awaitable[Embedded]]) -> Embedded:
        self._go_live()
        async with self._ledger.reserved(self, size, 0, flexible=False):
            embedded = await embed()
            call = Call(
                audience=(self._seat,),
                seat=self._seat,
                purpose="embedding",
                model=self.name,
                usage=embedded.usage,
                estimate=size,
                size=embedded.usage.input_tokens,
            )
            self._ledger.count(self._journal.add(call))
        return embedded


@dataclass(frozen=True, slots=True)
class _MeteredWords:
    _words: WordEmbedder
    _meter: _MeteredEmbedder

    async def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return await self._words.tokens(texts)

    async def __call__(self, tokens: Sequence[int]) -> Embedded:
        return await self._meter.counted(len(tokens), partial(self._words, tokens))
