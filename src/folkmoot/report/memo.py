"""A stored run as a memo: its outcome, for someone who will not read the transcript."""

from collections.abc import Callable, Sequence
from datetime import date

import msgspec

from folkmoot.core.errors import InputError
from folkmoot.core.events import Call, End, Event, Message, Note, Tally
from folkmoot.memo.council import Findings, write_council
from folkmoot.memo.document import Code, Memo
from folkmoot.memo.draft import Draft
from folkmoot.memo.markdown import memo_as_markdown
from folkmoot.memo.vote_claims import without_counts
from folkmoot.report.language import translated
from folkmoot.report.memo_sections import RunRecord, write_debate, write_meeting, write_parliament
from folkmoot.report.text import as_text
from folkmoot.report.view import View
from folkmoot.text.escaping import visible

FORMS = ("md", "html", "docx")


def to_memo(events: Sequence[Event], format: str = "md") -> bytes:
    """Render a run as a memo, with every quotation checked and its sources numbered.

    Args:
        events: The run's whole log, such as `Conversation.events`.
        format: `md`, `html` or `docx`.

    Raises:
        InputError: The run has no result yet, or there is no such format.
    """
    if format not in FORMS:
        raise InputError(f'a memo has no format "{format}". Choose from: {", ".join(FORMS)}.')
    memo = memo_of(events)
    if format == "docx":
        from folkmoot.report.memo_docx import memo_as_docx

        return memo_as_docx(memo)
    if format == "html":
        from folkmoot.report.memo_page import memo_as_html

        return memo_as_html(memo).encode()
    return memo_as_markdown(memo).encode()


def memo_of(events: Sequence[Event]) -> Memo:
    view = View(events)
    start, end = view.start, _own_end(view)
    messages = [event for event in events if isinstance(event, Message)]
    sources = {seat: view.sources.of(seat) for seat in start.agents}
    draft = Draft(start.topic, start.language, messages, sources)
    # Answers to a message that came after the last turn are no part of the debate or the vote.
    late = {e.key for e in events if isinstance(e, Call) and e.purpose == "follow-up"}
    outcome = RunRecord([event for event in events[: end.seq] if event.key not in late], end)
    day = start.date or date.fromtimestamp(start.time).isoformat()
    said = outcome.all(Message)
    # Nor is that message. A council's ballots and memo come after its last turn, and do hear it.
    while said and said[-1].origin != "seat" and start.protocol != "council":
        said.pop()
    draft.byline(day, start.protocol if start.protocol in _WRITERS else "other", said)
    notes = (event.data for event in events if isinstance(event, Note) and event.gap)
    unread = [name for data in notes if isinstance(data, dict) for name in data.get("lacking", ())]
    problems = [translated(each, start.language) for each in dict.fromkeys(unread)]
    lacking = draft.shortfalls(end.gaps, problems)
    lacking += [draft.words(end.cause)] if end.cause in ("not_accepted", "cut_short") else []
    finished = end.status == "finished"
    if lacking or not finished:
        draft.sentence("incomplete" if finished else "unfinished", "warning")
    write = _WRITERS.get(start.protocol, _write_result) if finished else _write_result
    write(draft, outcome)
    if write is not _write_council and lacking:
        draft.section("missing")
    if lacking:
        draft.sentence("lacking")
        draft.items(lacking)
    _write_follow_ups(draft, events[end.seq :], end, voted=write is _write_council)
    return draft.finish()


def _own_end(view: View) -> End:
    """The end of the protocol itself, and not of a follow-up."""
    ends = [e for e in view.events if isinstance(e, End) and e.status == "finished"]
    own = [end for end in ends if end.cause != "follow_up"]
    end = own[-1] if own else view.end
    if end is None or end.result in (None, "") or end.status not in ("finished", "limit"):
        raise InputError(
            f"run {view.start.run} has no result yet, and so no memo. Resume it, or export its "
            "transcript."
        )
    return end


def _write_council(draft: Draft, outcome: RunRecord) -> None:
    notes = (note.data for note in outcome.all(Note) if isinstance(note.data, dict))
    found = next((each["findings"] for each in notes if "findings" in each), None)
    if found is None:
        # A user's own protocol may have any name.
        _write_result(draft, outcome)
    else:
        write_council(draft, msgspec.convert(found, Findings), outcome.all(Tally)[-1])


def _write_result(draft: Draft, outcome: RunRecord) -> None:
    draft.section("result")
    if isinstance(result := outcome.end.result, str):
        draft.says(outcome.end.author or "", result, headings=True)
    else:
        draft.blocks.append(Code(visible(as_text(result))))
    outcome.write_votes(draft)


def _write_follow_ups(draft: Draft, events: Sequence[Event], own: End, *, voted: bool) -> None:
    asked, said, known = list[Message](), list[Message](), own.gaps
    opened = False
    for event in events:
        if isinstance(event, Message):
            (asked if event.origin == "outside" else said).append(event)
        elif isinstance(event, End) and event.cause == "follow_up":
            if any(question.audience is not None for question in asked):
                asked, said, known = [], [], event.gaps
                continue
            if not opened:
                draft.section("follow_ups")
                draft.sentence("follow_ups", "note")
            draft.subsection(" ".join(question.content for question in asked))
            for answer in said[-1:] if event.author else said:
                if not event.author:
                    draft.sentence("answers", name=answer.speaker)
                text = without_counts(answer.content) if voted else answer.content
                draft.says(answer.speaker, text, quoted=not event.author)
            draft.items(draft.shortfalls([gap for gap in event.gaps if gap not in known]))
            asked, said, known, opened = [], [], event.gaps, True


_WRITERS: dict[str, Callable[[Draft, RunRecord], None]] = {
    "council": _write_council,
    "debate": write_debate,
    "meeting": write_meeting,
    "parliament": write_parliament,
}
MEMO_PROTOCOLS = tuple(_WRITERS)
"""Those whose memo has more than the result and the votes."""
