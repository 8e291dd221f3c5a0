"""The owner's routes for past runs, prompts and bench reports."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse

from folkmoot.report.view import View
from folkmoot.web.dependencies import ServerDep
from folkmoot.web.errors import ApiError
from folkmoot.web.event_json import event_json
from folkmoot.web.folder_scan import files_under
from folkmoot.web.routes.run_views import VisibleLogDep
from folkmoot.web.schemas import Bench, Exchange, Listed, PromptTurn, Told
from folkmoot.web.visibility import run_status

router = APIRouter(prefix="/api", tags=["inspecting"])
_REPORT_FILES = (".html", ".css", ".png", ".svg", ".csv", ".jsonl")
# A report has its styles inline. The sandbox is what keeps any script in that folder from running.
_REPORT_POLICY = (
    "default-src 'none'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; sandbox allow-same-origin allow-downloads"
)


@router.get("/runs")
def list_runs(
    server: ServerDep,
    q: Annotated[str, Query(description="Text in the topic or in a message.")] = "",
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
) -> list[Listed]:
    return [
        Listed(
            **{name: getattr(each.start, name) for name in ("run", "time", "topic", "protocol")},
            parent=each.start.parent,
            status="running" if each.live else run_status(each.end),
            messages=each.messages,
            usage=each.end.usage if each.end else None,
        )
        for each in server.logs.store.summaries(limit, offset, q.strip())
    ]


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
def list_benches(server: ServerDep) -> list[Bench]:
    return sorted(_benches(server.settings.folder), key=lambda bench: -bench.time)


@router.get("/benches/{path:path}", response_class=FileResponse)
def read_report(path: str, server: ServerDep) -> FileResponse:
    """A bench's report, or a page or picture that it links to."""
    top = server.settings.folder.resolve()
    with suppress(OSError, ValueError):
        file = (top / path).resolve()
        hidden = any(part.startswith(".") for part in file.relative_to(top).parts)
        in_bench = any(_is_bench(up) for up in file.parents if up.is_relative_to(top))
        readable = file.suffix in _REPORT_FILES or file.name == "summary.json"
        if in_bench and readable and not hidden and file.is_file():
            return FileResponse(file, headers={"Content-Security-Policy": _REPORT_POLICY})
    raise ApiError(404, "There is no such page of a bench report.")


def _is_bench(folder: Path) -> bool:
    return (folder / "report.html").is_file() and (folder / "summary.json").is_file()


def _benches(top: Path) -> Iterator[Bench]:
    for file in files_under(top):
        if file.name == "summary.json" and _is_bench(file.parent):
            with suppress(OSError, ValueError, LookupError, TypeError):
                report = file.with_name("report.html").relative_to(top)
                yield Bench(
                    name=report.parent.as_posix(),
                    time=file.stat().st_mtime,
                    arms=json.loads(file.read_bytes())["arms"],
                    report=f"/api/benches/{quote(report.as_posix())}",
                )
