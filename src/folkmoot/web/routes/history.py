"""The owner's routes for past runs, memos, prompts and bench reports."""

from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse, Response

from folkmoot.report.memo import memo_of, to_memo
from folkmoot.report.memo_page import memo_as_fragment
from folkmoot.report.view import View
from folkmoot.store.run_store import RunSummary
from folkmoot.web.bench_cards import DOWNLOADS, benches_under, is_bench
from folkmoot.web.dependencies import LanguageQuery, ServerDep
from folkmoot.web.errors import ApiError
from folkmoot.web.event_json import event_json
from folkmoot.web.responses import attachment
from folkmoot.web.routes.run_views import VisibleLogDep, found_in
from folkmoot.web.schemas import Bench, Exchange, Found, Listed, MemoPage, PromptTurn, Told
from folkmoot.web.visibility import run_status

router = APIRouter(prefix="/api", tags=["inspecting"])
_EXCERPTS = 3
_REPORT_FILES = (".html", ".css", ".png", ".svg", ".csv", ".jsonl")
# A report has its styles inline. The sandbox is what keeps any script in that folder from running.
_REPORT_POLICY = (
    "default-src 'none'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; sandbox allow-same-origin allow-downloads"
)


@router.get("/runs")
def list_runs(
    server: ServerDep,
    q: Annotated[str, Query(description="Words in the id, the topic or the messages.")] = "",
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
) -> list[Listed]:
    summaries = server.logs.store.summaries(limit, offset, q)
    return [
        _listed(each, found_in(each.matches, 0, _EXCERPTS) if q else None) for each in summaries
    ]


@router.get("/runs/{run}/forks")
def list_forks(run: str, server: ServerDep) -> list[Listed]:
    store = server.logs.store
    summaries = filter(None, map(store.summary, store.forks(server.logs.read(run).start.run)))
    return sorted(map(_listed, summaries), key=lambda fork: fork.run)


def _listed(summary: RunSummary, found: Found | None = None) -> Listed:
    return Listed(
        **{name: getattr(summary.start, name) for name in ("run", "time", "topic", "protocol")},
        parent=summary.start.parent,
        status="running" if summary.live else run_status(summary.end),
        messages=summary.messages,
        usage=summary.end.usage if summary.end else None,
        found=found,
    )


@router.get("/runs/{run}/memo", response_model=MemoPage)
def read_memo(
    run: str, server: ServerDep, format: Literal["md", "html", "docx"] | None = None
) -> MemoPage | Response:
    """The run's memo as a file or, with no `format`, as HTML to put in a page."""
    events = server.logs.read(run).events
    if format:
        return attachment(to_memo(events, format), f"memo-{run}", f".{format}")
    return MemoPage(html=memo_as_fragment(memo_of(events)))


@router.get("/runs/{run}/prompts/{seq}")
def list_prompts(seq: int, visible: VisibleLogDep) -> list[Exchange]:
    """The calls behind a message, or the one call with this number, as they were sent."""
    return [
        Exchange(
            call=Told(**event_json(call)),
            prompt=[
                PromptTurn(
                    role=turn.role,
                    content=turn.text,
                    calls=list(map(asdict, turn.calls)),
                    images=len(turn.images),
                )
                for turn in turns
            ],
            tools=list(map(asdict, tools)),
        )
        for call, turns, tools in View(visible.log.events, visible.seat).exchanges(seq)
    ]


@router.get("/benches")
def list_benches(server: ServerDep, language: LanguageQuery = None) -> list[Bench]:
    return sorted(benches_under(server.settings.folder, language), key=lambda bench: -bench.time)


@router.get("/benches/{path:path}", response_class=FileResponse)
def read_report(path: str, server: ServerDep) -> FileResponse:
    """A bench's report, or a page or picture that it links to."""
    top = server.settings.folder.resolve()
    with suppress(OSError, ValueError):
        file = (top / path).resolve()
        hidden = any(part.startswith(".") for part in file.relative_to(top).parts)
        in_bench = any(is_bench(up) for up in file.parents if up.is_relative_to(top))
        readable = file.suffix in _REPORT_FILES or file.name in DOWNLOADS
        if in_bench and readable and not hidden and file.is_file():
            return FileResponse(file, headers={"Content-Security-Policy": _REPORT_POLICY})
    raise ApiError(404, "There is no such page of a bench report.")
