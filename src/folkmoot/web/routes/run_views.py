"""The only routes that a player can reach. Each gives one seat's view, or the owner's."""

from collections.abc import AsyncIterator
from importlib.metadata import version
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, Query
from fastapi.responses import Response, StreamingResponse

from folkmoot.core.codec import encode
from folkmoot.core.events import Message
from folkmoot.core.passages import Citation, Passage
from folkmoot.report import to_csv, to_html, to_markdown
from folkmoot.report.sources import Sources, split_at_quotation
from folkmoot.report.text import safe_json
from folkmoot.report.view import View
from folkmoot.web.dependencies import SeatDep, ServerDep, VisitorDep
from folkmoot.web.errors import ApiError
from folkmoot.web.event_json import event_json
from folkmoot.web.schemas import Cited, Page, Receipt, Reply, Session, Summary
from folkmoot.web.sse import RunStream
from folkmoot.web.visibility import VisibleLog

router = APIRouter(prefix="/api", tags=["watching"])
AfterQuery = Annotated[int, Query(ge=0, description="The last event that you have.")]
_MEDIA = {
    "md": "text/markdown",
    "html": "text/html",
    "jsonl": "application/jsonl",
    "csv": "text/csv",
}


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


def _visible_log(run: str, seat: SeatDep, visitor: VisitorDep, server: ServerDep) -> VisibleLog:
    return VisibleLog(server.logs.read(run), seat, player=bool(visitor.player))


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
    )


@router.get("/runs/{run}")
async def read_run(run: str, seat: SeatDep, visitor: VisitorDep, server: ServerDep) -> Summary:
    return (await server.runs.read(run, seat, player=bool(visitor.player)))[1]


@router.get("/runs/{run}/events", response_model=Page)
def list_events(
    visible: VisibleLogDep,
    after: AfterQuery = 0,
    limit: Annotated[int, Query(ge=1, le=5000)] = 1000,
) -> Response:
    events = list(islice(visible.events(after), limit + 1))
    more = len(events) > limit
    last = events[limit - 1].seq if more else max(after, visible.last_seq)
    shown = [event_json(event, visible.seat) for event in events[:limit]]
    page = {"events": shown, "after": last, "more": more}
    return Response(encode(page), media_type="application/json")


@router.get("/runs/{run}/stream", response_class=EventStream, dependencies=[Depends(_stream_slot)])
async def stream_events(
    run: str,
    visible: VisibleLogDep,
    visitor: VisitorDep,
    server: ServerDep,
    after: AfterQuery = 0,
    until: Literal["finished", "rest"] = "finished",
    last_event_id: Annotated[str, Header(pattern=r"^[0-9]{0,18}$")] = "",
) -> EventStream:
    """Stored events, speech as it is made, and the run's status, as server-sent events."""
    place = int(last_event_id) if last_event_id else after
    stream = RunStream(server, visitor.player, run, visible.seat, place)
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


@router.get("/runs/{run}/export", response_class=Response)
def export_run(
    run: str,
    visible: VisibleLogDep,
    server: ServerDep,
    format: Literal["md", "html", "jsonl", "csv"],
) -> Response:
    if format == "jsonl":
        # As stored where that can be, so that a later version's fields are kept.
        view = View(visible.readable, visible.seat)
        stored = server.logs.store.lines(run)
        stored[0] = stored[0] if visible.readable[0] is visible.log.start else encode(view.start)
        text = "".join(f"{safe_json(line)}\n" for line in view.lines(stored))
    else:
        write = {"md": to_markdown, "html": to_html, "csv": to_csv}[format]
        # Without the mark, Excel reads a CSV file in the system's own encoding.
        mark = "\ufeff" if format == "csv" else ""
        text = mark + write(visible.readable, visible.seat)
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in run)
    saved = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return Response(text, headers=saved, media_type=_MEDIA[format])
