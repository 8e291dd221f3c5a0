"""The voting methods: pure arithmetic on ballots."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

Counts = dict[str, int | float]
TOP_SCORE = 5


@dataclass(frozen=True, slots=True)
class Ballot:
    marked: Sequence[str]
    """Best first. Options that are left out rank below these, all alike."""
    barred: Collection[str] = ()
    """Options that this voter was not offered, and has no view on."""
    scores: Mapping[str, float] = field(default_factory=dict)
    weight: int | float = 1
    """Only plurality and approval have weights."""


@dataclass(frozen=True, slots=True)
class VoteCount:
    counts: Counts
    leaders: list[str]
    support: dict[str, float]
    """For each leader, the share that a threshold is held against."""
    rounds: tuple[Counts, ...] = ()
    pairs: dict[str, dict[str, int]] | None = None
    tied: Sequence[str] = ()
    """Options that were all level at some point, so that only their order could part them."""


def plurality(options: Sequence[str], ballots: Sequence[Ballot]) -> VoteCount:
    return approval(options, [Ballot(each.marked[:1], weight=each.weight) for each in ballots])


def approval(options: Sequence[str], ballots: Sequence[Ballot]) -> VoteCount:
    counts: Counts = dict.fromkeys(options, 0)
    for ballot in ballots:
        for option in ballot.marked:
            counts[option] = round(counts[option] + ballot.weight, 9)
    return _highest(counts, lambda _: sum(ballot.weight for ballot in ballots))


def borda(options: Sequence[str], ballots: Sequence[Ballot]) -> VoteCount:
    """An option gets a point for each offered option that is ranked below it."""
    counts: Counts = dict.fromkeys(options, 0)
    most: Counts = dict.fromkeys(options, 0)
    for ballot in ballots:
        offered = [option for option in options if option not in ballot.barred]
        for place, option in enumerate(ballot.marked, 1):
            counts[option] += len(offered) - place
        for option in offered:
            most[option] += len(offered) - 1
    return _highest(counts, most.__getitem__)


def score(options: Sequence[str], ballots: Sequence[Ballot]) -> VoteCount:
    """The mean of the scores that each option was given."""
    given = {o: [ballot.scores[o] for ballot in ballots if o in ballot.scores] for o in options}
    means: Counts = {o: round(sum(s) / len(s), 6) if s else 0 for o, s in given.items()}
    return _highest(means, lambda _: TOP_SCORE)


def runoff(options: Sequence[str], ballots: Sequence[Ballot]) -> VoteCount:
    """Drop the last option until one has a majority of the ballots that are still in play.

    A tie for last goes against the option that did worse in the latest round where they differed,
    and then against the one that is later in `options`.
    """
    standing, rounds = list(options), []
    tied: list[str] = []
    while True:
        preferences = [[o for o in ballot.marked if o in standing] for ballot in ballots]
        count = plurality(standing, [Ballot(marked) for marked in preferences if marked])
        rounds.append(count.counts)
        if count.support[count.leaders[0]] > 0.5 or len(count.leaders) == len(standing) <= 2:
            break
        if unwanted := [option for option in standing if not count.counts[option]]:
            if len(unwanted) == len(standing):
                break
            standing = [option for option in standing if option not in unwanted]
        else:
            record = {option: [past[option] for past in rounds[::-1]] for option in standing}
            last = [option for option in standing if record[option] == min(record.values())]
            if len(last) == len(standing):
                tied = tied or last
            standing.remove(last[-1])
    final = {option: count.counts.get(option, 0) for option in options}
    return VoteCount(final, count.leaders, count.support, tuple(rounds), tied=tied)


def condorcet(options: Sequence[str], ballots: Sequence[Ballot]) -> VoteCount:
    """The option that beats every other, head to head.

    Where there is none, the one with most such wins (a draw is half), and among those the one whose
    worst defeat is the narrowest.
    """
    above = {a: {b: 0 for b in options if b != a} for a in options}
    for ballot in ballots:
        below = set(options) - set(ballot.barred)
        for option in ballot.marked:
            below.discard(option)
            for other in below:
                above[option][other] += 1
    margins = {a: [above[a][b] - above[b][a] for b in above[a]] for a in options}
    halves = {a: sum(2 * (m > 0) + (m == 0) for m in margins[a]) for a in options}
    merit = {a: (halves[a], min([0, *margins[a]])) for a in options}
    leaders = [a for a in options if merit[a] == max(merit.values())]
    support = {
        a: min((n / (n + above[b][a] or 1) for b, n in above[a].items()), default=1)
        for a in leaders
    }
    counts: Counts = {a: n / 2 if n % 2 else n // 2 for a, n in halves.items()}
    return VoteCount(counts, leaders, support, pairs=above)


def _highest(counts: Counts, out_of: Callable[[str], float]) -> VoteCount:
    best = max(counts.values())
    leaders = [option for option, count in counts.items() if count == best]
    return VoteCount(counts, leaders, {option: best / (out_of(option) or 1) for option in leaders})


METHODS = {
    method.__name__: method for method in (plurality, approval, borda, runoff, condorcet, score)
}
