"""The bench and tune folders under the served one, each summed up as its report opens."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from folkmoot.bench.findings import tables
from folkmoot.bench.folder import MANIFEST, OBSERVATIONS, REPORT, RESULTS, SUMMARY
from folkmoot.bench.tuning.tuned_files import SCENARIO
from folkmoot.report.language import translated
from folkmoot.web.folder_scan import files_under
from folkmoot.web.schemas import Bench

DOWNLOADS = (REPORT, SUMMARY, RESULTS, OBSERVATIONS, SCENARIO)
_AS_THEY_ARE = ("scorer", "status", "planned", "finished")


def is_bench(folder: Path) -> bool:
    """`tune` writes no report if it stops with too few rows."""
    return (folder / SUMMARY).is_file() and any((folder / f).is_file() for f in (REPORT, MANIFEST))


def benches_under(top: Path, language: str | None) -> Iterator[Bench]:
    for file in files_under(top):
        if file.name == SUMMARY and is_bench(file.parent):
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                yield _card(file, top, language)


def _card(file: Path, top: Path, language: str | None) -> Bench:
    summary, folder = json.loads(file.read_bytes()), file.parent.relative_to(top)
    files = {
        name: f"/api/benches/{quote((folder / name).as_posix())}"
        for name in DOWNLOADS
        if file.with_name(name).is_file()
    }
    language = language or summary.get("language", "en")
    return Bench(
        name=folder.as_posix(),
        time=file.stat().st_mtime,
        kind="survey" if "respondents" in summary else "bench" if "arms" in summary else "tune",
        arms=summary["arms"] if "arms" in summary else _panels(summary),
        report=files.get(REPORT),
        files=files,
        **{key: summary[key] for key in _AS_THEY_ARE if key in summary},
        verdicts=[translated(text, language) for text in _verdicts(summary)],
        notes=[translated(note, language) for note in summary.get("notes", ())],
        measures=summary.get("measures", []),
    )


def _panels(summary: Mapping[str, Any]) -> dict[str, Any]:
    chosen = (summary.get(key) for key in ("tuned", "best_single"))
    return {each["name"]: each for each in chosen if each}


def _verdicts(summary: Mapping[str, Any]) -> list[str]:
    if "arms" not in summary:
        return [summary["text"]]
    whole = {"scorer": None, "measures": [], **summary}
    return [each["text"] for each in tables.verdicts(whole)]
