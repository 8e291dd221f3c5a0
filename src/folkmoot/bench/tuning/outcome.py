"""What `tune` found: the contents of its summary.json."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from folkmoot.bench.tuning.choosing import MARGIN, Choice, Goal, Tried
from folkmoot.bench.tuning.designs import Design, alone, play
from folkmoot.bench.tuning.sheets import PartedSheets
from folkmoot.protocols.survey.intervals import score_interval
from folkmoot.report.usage import dollars

TUNED = "tuned"
_MOST_SHOWN = 6
_FEW_ROWS = 300


def outcome_of(
    choice: Choice, parts: PartedSheets, names: Sequence[str], goal: Goal
) -> dict[str, Any]:
    """Every figure is from the held-out rows."""

    def figures(design: Design) -> dict[str, Any]:
        return _described(design, names) | _figures(design, parts)

    picked, single = figures(choice.picked), figures(choice.single)
    candidates = {name: figures(alone(seat)) for seat, name in enumerate(names)}
    gap = choice.difference
    return {
        "verdict": choice.verdict,
        "text": _in_words(choice, parts, names, goal),
        "cost_unit": "dollars" if parts.priced else "tokens",
        "chosen_on": len(parts.first.scores),
        "held_out": len(parts.held_out.scores),
        "searched": len(choice.tried),
        TUNED: picked,
        "best_single": single,
        "challenger": choice.challenger and figures(choice.challenger),
        "difference": gap and gap._asdict() | {"confidence": 0.95 if goal.most_accurate else 0.9},
        "candidates": candidates,
        "frontier": [figures(each.design) for each in _frontier(choice.tried)],
        "agreement": _agreement(choice.picked, parts),
        "held_out_rows": parts.held_out_rows,
        "notes": list(_notes(parts)),
    }


def _described(design: Design, names: Sequence[str]) -> dict[str, Any]:
    stages = [[names[seat] for seat in stage] for stage in design.stages]
    weights = {names[seat]: design.weights[seat] for seat in design.members if design.weights}
    label = ", then ".join(" + ".join(stage) for stage in stages) + " (weighted)" * bool(weights)
    return {"name": label, "stages": stages, "weights": weights}


def _figures(design: Design, parts: PartedSheets) -> dict[str, Any]:
    played = play(design, parts.held_out)
    score, low, high = score_interval(played.scores.tolist())
    return {
        "items": len(played.scores),
        "score": score,
        "low": low,
        "high": high,
        "cost": float(played.costs.sum()) if parts.priced else None,
        "tokens": int(play(design, parts.tokens).costs.sum()),
    }


def _frontier(tried: Sequence[Tried]) -> list[Tried]:
    """The panels that nothing cheaper matched on the first part, thinned to a few."""
    found, best = [], -1.0
    for each in sorted(tried, key=lambda one: (one.cost, -one.score)):
        if each.score > best:
            best = each.score
            found += [each] if len(each.design.members) > 1 else []
    return found[:: -(-len(found) // _MOST_SHOWN) or 1]


def _agreement(design: Design, parts: PartedSheets) -> list[dict[str, int]]:
    played, rows, right = play(design, parts.held_out), Counter[Any](), Counter[Any]()
    for asked, agreed, score in zip(
        *(a.tolist() for a in (played.asked, played.agreed, played.scores)), strict=True
    ):
        rows[asked, agreed] += 1
        right[asked, agreed] += score == 1
    return [
        {"agreed": key[1], "asked": key[0], "rows": rows[key], "right": right[key]}
        for key in sorted(rows, key=lambda key: (key[0], -key[1]))
        if key[1]
    ]


def _in_words(choice: Choice, parts: PartedSheets, names: Sequence[str], goal: Goal) -> str:
    name, single = (_described(each, names)["name"] for each in (choice.picked, choice.single))
    own, base = (play(each, parts.held_out) for each in (choice.picked, choice.single))
    alone_had = f"{base.scores.mean():.1%}"
    if not choice.affordable:
        cost = base.costs.mean()
        each = dollars(cost) if parts.priced else f"{cost:,.0f} tokens"
        return f"No seat answers within that cost. The cheapest is {single}, at {each} an answer."
    if choice.verdict == "none":
        aim = "more accurate" if goal.most_accurate else "as accurate for less"
        why = f"none was {aim}"
        if choice.challenger and (gap := choice.difference):
            tried = _described(choice.challenger, names)["name"]
            span = f"{gap.value * 100:+.1f} points on the best single model there, and perhaps "
            span += f"{gap.low * 100:+.1f}"
            why = f"{tried} looked best, but was not shown to be {aim} ({span})"
        return f"No panel earns its keep: {why}. Use {single} alone, which scored {alone_had}."
    assert choice.difference
    share = f"{own.costs.sum() / base.costs.sum():.0%} of" if base.costs.any() else "more than"
    claim = f"as accurate to within {MARGIN * 100:.0f} points"
    claim = "more accurate" if choice.verdict == "better" else claim
    single += " (the best within the limit)" if choice.capped else ""
    return (
        f"Use {name}. On held-out rows it scored {own.scores.mean():.1%}, against {alone_had} for "
        f"{single} alone, at {share} the {'cost' if parts.priced else 'tokens'}. It is {claim}, "
        "with 95% confidence."
    )


def _notes(parts: PartedSheets) -> Iterator[str]:
    if not parts.priced:
        yield "Cost is counted in tokens, since a model has no price, or all are free."
    if (count := len(parts.held_out.scores)) < _FEW_ROWS:
        yield f"Only {count:,} rows were held out. With so few, even a good panel seldom passes."
