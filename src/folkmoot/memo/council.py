"""The memo of a council. The words are the seats', and every figure of the vote is counted here."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from folkmoot.core.events import Tally
from folkmoot.memo.draft import Draft


@dataclass(frozen=True, slots=True)
class Statement:
    """A voter's dissent or, if its first choice won, its reservation."""

    option: str
    """What its author ranked first."""
    text: str
    seat: str
    """Whose labels the text has. The memo does not name it."""


@dataclass(frozen=True, slots=True)
class Findings:
    """What a council found. It is stored with the run, so a new field needs a default."""

    chair: str
    viewpoints: dict[str, str]
    """By seat."""
    first_choices: dict[str, int]
    reasons: str
    cases: dict[str, str]
    would_change: str
    missing: str
    statements: list[Statement] = field(default_factory=list)


def write_council(draft: Draft, found: Findings, tally: Tally) -> None:
    """It ends with what is missing, to which the run's own gaps can be added."""
    winner = tally.winner or ""
    others = sorted((o for o in tally.counts if o != winner), key=lambda o: -tally.counts[o])
    draft.section("recommendation")
    draft.line(winner, "lead")
    draft.line(how_divided(draft, found, tally))
    draft.says(found.chair, found.reasons)
    draft.section("vote")
    _vote(draft, found, tally, [winner, *others])
    draft.sentence("council.method")
    draft.items(view or seat for seat, view in found.viewpoints.items())
    draft.section("cases")
    for option in (winner, *others):
        draft.subsection(option)
        draft.says(found.chair, found.cases[option])
    draft.evidence()
    draft.section("dissent")
    _dissent(draft, found, tally)
    draft.section("would_change")
    draft.says(found.chair, found.would_change)
    draft.section("missing")
    draft.says(found.chair, found.missing)


def how_divided(draft: Draft, found: Findings, tally: Tally) -> str:
    ballots, first = tally.voters - tally.abstained, found.first_choices[tally.winner or ""]
    if tally.tied:
        kind = "tied"
    elif first == ballots:
        kind = "all_who_voted" if tally.abstained else "unanimous"
    else:
        kind = "majority" if 2 * first > ballots else "no_majority"
    tied = draft.words.listed([draft.words("named", name=option) for option in tally.tied])
    return draft.words(f"divided.{kind}", first=first, ballots=ballots, tied=tied)


def _vote(draft: Draft, found: Findings, tally: Tally, options: Sequence[str]) -> None:
    words, pairs, winner = draft.words, tally.pairs, options[0]
    rows = [[words("vote.option"), words("vote.first")]]
    rows += [[option, str(found.first_choices[option])] for option in options]
    if pairs:
        rows[0] += words("count.condorcet"), words("vote.against")
        for row, option in zip(rows[1:], options, strict=True):
            duel = option != winner and f"{pairs[option][winner]}–{pairs[winner][option]}"
            row += f"{tally.counts[option]:g}", duel or "–"
    draft.table(rows)
    draft.sentence("vote.ranked" if pairs else "vote.two", "note")
    if tally.abstained:
        draft.sentence("vote.abstained", count=tally.abstained, voters=tally.voters)


def _dissent(draft: Draft, found: Findings, tally: Tally) -> None:
    dissenters = tally.voters - tally.abstained - found.first_choices[tally.winner or ""]
    if not dissenters:
        draft.sentence("dissent.none")
    dissents = [each for each in found.statements if each.option != tally.winner]
    for dissent in dissents:
        draft.sentence("dissent.by", option=dissent.option)
        draft.says(dissent.seat, dissent.text, quoted=True)
    if silent := dissenters - len(dissents):
        draft.sentence("dissent.silent", count=silent)
    if reservations := [each for each in found.statements if each.option == tally.winner]:
        draft.section("reservations")
    for each in reservations:
        draft.sentence("dissent.reservation")
        draft.says(each.seat, each.text, quoted=True)
