"""The only routes that a player can reach. Each gives one seat's view, or the owner's."""

from base64 import b64decode
from collections.abc import AsyncIterator, Sequence
from importlib.metadata import version
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, Query
from fastapi.responses import Response, StreamingResponse

from folkmoot.conversation import Conversation
from folkmoot.conversation.seat_files import SeatDocument, documents_of, pictures_of
from folkmoot.core.codec import encode, valid_text
from folkmoot.core.errors import InputError
from folkmoot.core.events import Message
from folkmoot.core.model import Image
from folkmoot.core.named_files import named_in
from folkmoot.core.passages import Citation, Passage
from folkmoot.report import measures_to_csv, to_csv, to_html, to_markdown
from folkmoot.report.sources import Sources, split_at_quotation
from folkmoot.report.text import safe_json
from folkmoot.report.view import View
from folkmoot.store.searching import Match, SearchQuery
from folkmoot.web.dependencies import LanguageQuery, SeatDep, ServerDep, ServerState, VisitorDep
from folkmoot.web.errors import ApiError
from folkmoot.web.event_json import event_json
from folkmoot.web.responses import attachment
from folkmoot.web.schemas import (
    Cited,
    Excerpt,
    Found,
    Page,
    Receipt,
    Reply,
    SeatFile,
    Session,
    Summary,
)
from folkmoot.web.sse import RunStream
from folkmoot.web.visibility import Viewer, VisibleLog

router = APIRouter(prefix="/api", tags=["watching"])
AfterQuery = Annotated[int, Query(ge=0, description="The last event that you have.")]
_EXCERPTS = 50


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


async def _viewer(seat: SeatDep, visitor: VisitorDep, language: LanguageQuery = None) -> Viewer:
    return Viewer(seat, visitor.player, language)


ViewerDep = Annotated[Viewer, Depends(_viewer)]


def _visible_log(run: str, viewer: ViewerDep, server: ServerDep) -> VisibleLog:
    return VisibleLog(server.logs.read(run), viewer)


VisibleLogDep = Annotated[VisibleLog, Depends(_visible_log)]


async def _stream_slot(visitor: VisitorDep, server: ServerDep) -> AsyncIterator[None]:
    """Each player has a share of their own, and so cannot shut the owner out."""
    caps, streams, who = server.settings.caps, server.streams, visitor.player
    if streams[who] >= (most := caps.player_streams if who else caps.streams):
        raise ApiError(429, f"You have {most} streams open, which is the limit. Close one.")
    streams[who] += 1
    try:
        yield
    finally:
        streams[who] -= 1


@router.get("/session")
def read_session(visitor: VisitorDep, server: ServerDep) -> Session:
    return Session(
        version=version("folkmoot"),
        role="player" if visitor.player else "owner",
        run=visitor.run,
        seat=visitor.seat,
        model=None if visitor.player else server.settings.model,
        largest_file=server.settings.caps.file_bytes,
    )


@router.get("/runs/{run}")
async def read_run(run: str, viewer: ViewerDep, server: ServerDep) -> Summary:
    return (await server.runs.read(run, viewer))[1]


@router.get("/runs/{run}/events", response_model=Page)
def list_events(
    visible: VisibleLogDep,
    after: AfterQuery = 0,
    limit: Annotated[int, Query(ge=1, le=5000)] = 1000,
) -> Response:
    events = list(islice(visible.events(after), limit + 1))
    more = len(events) > limit
    last = events[limit - 1].seq if more else max(after, visible.last_seq)
    shown = [event_json(event, visible.seat, visible.language) for event in events[:limit]]
    page = {"events": shown, "after": last, "more": more}
    return Response(encode(page), media_type="application/json")


@router.get("/runs/{run}/stream", response_class=EventStream, dependencies=[Depends(_stream_slot)])
async def stream_events(
    run: str,
    visible: VisibleLogDep,
    server: ServerDep,
    after: AfterQuery = 0,
    until: Literal["finished", "rest"] = "finished",
    last_event_id: Annotated[str, Header(pattern=r"^[0-9]{0,18}$")] = "",
) -> EventStream:
    """Stored events, speech as it is made, and the run's status, as server-sent events."""
    place = int(last_event_id) if last_event_id else after
    stream = RunStream(server, run, visible.viewer, place)
    frames = stream.frames(until_rest=until == "rest")
    return EventStream(frames, headers={"X-Accel-Buffering": "no"})


@router.post("/runs/{run}/answers/{seq}")
async def answer_question(
    run: str, seq: int, reply: Reply, seat: SeatDep, server: ServerDep
) -> Receipt:
    """The run then goes on by itself, unless it is paused."""
    return Receipt(accepted=await server.runs.answer(run, seat, seq, reply.text))


@router.get("/runs/{run}/citations/{seq}")
def list_citations(seq: int, visible: VisibleLogDep) -> list[Cited]:
    said = next(visible.events(seq - 1), None) if seq > 0 else None
    if not isinstance(said, Message) or said.seq != seq:
        raise ApiError(404, f"There is no message {seq}.")
    # From this view's results alone, since a seat's documents are its own.
    sources = Sources()
    sources.take(visible.events())
    return [_cited(citation, sources.cited(said, citation)) for citation in said.citations]


def _cited(citation: Citation, passage: Passage | None) -> Cited:
    parts = split_at_quotation(passage, citation) if passage and citation.span else None
    return Cited(citation=citation, passage=passage, parts=parts)


@router.get("/runs/{run}/search")
def search_run(visible: VisibleLogDep, q: str, offset: Annotated[int, Query(ge=0)] = 0) -> Found:
    """The messages that have all of these words or, if none has, some of them."""
    query = SearchQuery(q)
    return found_in(query.best(query.matches(visible.events())), offset, _EXCERPTS)


def found_in(matches: Sequence[Match], offset: int, most: int) -> Found:
    shown = (match.excerpt()._asdict() for match in matches[offset : offset + most])
    return Found(total=len(matches), excerpts=[Excerpt(**each) for each in shown])


@router.get("/runs/{run}/files")
def list_seat_files(visible: VisibleLogDep, server: ServerDep) -> list[SeatFile]:
    """The documents and pictures of a person's seat."""
    return [
        SeatFile(name=each.name, kind="picture" if isinstance(each, Image) else "document")
        for each in _seat_files(visible, server)
    ]


@router.get("/runs/{run}/files/{number}", response_class=Response)
def read_seat_file(number: int, visible: VisibleLogDep, server: ServerDep) -> Response:
    """One of those, counting from 0. A document is given as the text that a model would read."""
    if not 0 <= number < len(files := _seat_files(visible, server)):
        raise ApiError(404, f"The seat has no file {number}.")
    if isinstance(file := files[number], Image):
        return Response(b64decode(file.data), media_type=file.media_type)
    return Response(valid_text(file.text()), media_type="text/plain")


def _seat_files(visible: VisibleLog, server: ServerState) -> list[SeatDocument | Image]:
    setup, seat = visible.log.setup, visible.seat
    if not (setup and seat in visible.people and named_in(setup.scenario)):
        return []
    try:
        with Conversation.open(visible.log.start.run, store=server.settings.store) as talk:
            return [*pictures_of(talk), *documents_of(talk, seat)]
    except InputError:
        # The cause may name another seat's files.
        raise ApiError(409, "The run's files have changed. Ask its owner to resume it.") from None


@router.get("/runs/{run}/export", response_class=Response)
def export_run(
    run: str,
    visible: VisibleLogDep,
    server: ServerDep,
    format: Literal["md", "html", "jsonl", "csv", "measures"],
) -> Response:
    events, seat = visible.readable, visible.seat
    if format == "jsonl":
        # As stored where that can be, so that a later version's fields are kept.
        view, stored = View(events, seat), server.logs.store.lines(run)
        stored[0] = stored[0] if events[0] is visible.log.start else encode(view.start)
        lines = (f"{safe_json(line)}\n" for line in view.lines(stored))
        return attachment("".join(lines), run, ".jsonl")
    if format in ("md", "html"):
        write = to_markdown if format == "md" else to_html
        return attachment(write(events, seat, language=visible.language), run, f".{format}")
    sheet = to_csv(events, seat) if format == "csv" else measures_to_csv(View(events, seat).events)
    # Without the mark, Excel reads a CSV file in the system's own encoding.
    return attachment(f"\ufeff{sheet}", run if format == "csv" else f"{run}-measures", ".csv")
