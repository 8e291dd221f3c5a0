"""Reads a table of personas, and fills a seat's placeholders from its rows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from folkmoot.core.errors import InputError, inside, suggest
from folkmoot.core.named_files import located
from folkmoot.scenario.checking import checked
from folkmoot.scenario.keys import Keys, Population, Seat
from folkmoot.scenario.variables import Variables
from folkmoot.seats.agent import checked_name
from folkmoot.seats.memory import Memory
from folkmoot.text.data_files import checked_table, record_of, text_of
from folkmoot.text.names import fold
from folkmoot.tools.documents.document import UnreadableFile
from folkmoot.tools.documents.tables import numbered_rows

MOST_BYTES = 50_000_000

_SLOT = re.compile(r"(?<!\{)\{([^{}\n]+)\}")
_NAME_COLUMNS = ("name", "姓名", "名字")
_TOTAL = re.compile(r"(?i)(grand |sub)?total:?|[合总小]计[:：]?")


def populated(data: dict[str, Any], keys: Keys, folder: Path) -> tuple[dict[str, Any], Keys]:
    """With the rows of each table of personas in place of its file's name."""
    unread = [(at, seat) for at, seat in enumerate(keys.agents) if isinstance(seat.personas, str)]
    for index, seat in unread:
        with inside("agents", index):
            data["agents"][index]["personas"] = _population(seat, folder, Variables.of(keys))
    return checked(data) if unread else (data, keys)


def _population(seat: Seat, folder: Path, variables: Variables) -> dict[str, Any]:
    """The rows of the seat's file, as the data that a run holds."""
    name = str(seat.personas)
    try:
        numbered = numbered_rows(text_of(located(name, folder), MOST_BYTES), strict=True)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        message = f"{name} cannot be read: {cause}. Paths start from the scenario."
        raise InputError(message, "personas") from None
    except UnreadableFile as problem:
        raise InputError(f"{name} {problem}", "personas") from None
    stripped = [(line, [cell.strip() for cell in row]) for line, row in numbered]
    wanted = {_plain(slot) for _, slot in _slots(seat, variables)} - {"n"}
    wanted |= set() if seat.name else set(_NAME_COLUMNS)
    with inside("personas"):
        rows = checked_table(stripped, name, wanted, _plain)
        if len(rows) < 2:
            raise InputError(f"{name} needs a row of headers, and a row for each seat.")
        header = [" ".join(cell.split()) for cell in rows[0][1]]
        records = [_record(f"{name}:{line}", header, row) for line, row in rows[1:]]
    return asdict(Population(file=name, rows=records, lines=[line for line, _ in rows]))


def _record(place: str, header: list[str], row: list[str]) -> dict[str, str]:
    record = record_of(header, row)
    if len(record) > 2 and sum(map(bool, row)) == 1:
        raise InputError(
            f"{place}: this row has one cell, and looks like a note. Remove it, or fill it in."
        )
    if _TOTAL.fullmatch(next(filter(None, row))):
        raise InputError(f"{place}: this row is a total, and no persona. Remove it.")
    return record


def check_population(seat: Seat, variables: Variables) -> None:
    if not isinstance(people := seat.personas, Population):
        return
    columns = {_plain(column): column for column in people.rows[0]}
    if not seat.name and not any(column in columns for column in _NAME_COLUMNS):
        raise InputError(
            f'{people.place(-1)}: there is no column "name". Add one, or give the seat a name '
            'such as "Person {n}".',
            "personas",
        )
    for key, slot in _slots(seat, variables):
        # Braces round a sample of JSON are no placeholder.
        if _plain(slot) not in (*columns, "n") and not re.search("[\"':]", slot):
            hint = suggest(slot, columns.values())
            raise InputError(f'{people.place(-1)}: there is no column "{slot}". {hint}', key)
    first: dict[str, int] = {}
    for index, own in enumerate(filled_in(seat, {"name": seat.name}, variables)):
        try:
            name = checked_name(own["name"], "name")
        except InputError as error:
            raise InputError(f"{people.place(index)}: {error}", "personas") from None
        if (other := first.setdefault(fold(name) or name, index)) != index:
            raise InputError(
                f'{people.place(index)}: "{name}" is also the name at {people.place(other)}. '
                "Change one, or put {n} in the seat's name.",
                "personas",
            )


def filled_in(
    seat: Seat, given: Mapping[str, Any], variables: Variables
) -> Iterator[dict[str, Any]]:
    """An Agent's arguments, once for each seat that the entry makes."""
    people = seat.personas if isinstance(seat.personas, Population) else None
    slotted = {k for k, _ in _slots(seat, variables) if k in given and (people or seat.count)}
    prose = [key for key in ("role", "stance") if isinstance(given.get(key), str)]
    shared = dict(given) | {key: variables.marked(given[key]) for key in prose}
    if "template" in given:
        shared["template"] = variables.template(given["template"])
    for index in range(seat.size):
        row = people.rows[index] if people else {}
        values = {"n": str(index + 1)} | {_plain(column): cell for column, cell in row.items()}
        fill = partial(_filled, values=values, from_table=bool(people))
        own = shared | {
            key: variables.marked(given[key], fill) if key in prose else fill(given[key])
            for key in slotted
        }
        if people:
            own["traits"] = seat.traits | row
            named = (values[column] for column in _NAME_COLUMNS if column in values)
            # A cell may hold a line break or a no-break space, which nobody would type in a name.
            own["name"] = " ".join((own["name"] if seat.name else next(named, "")).split())
        yield own


def _filled(value: Any, values: Mapping[str, str], from_table: bool) -> Any:
    """Without a table, `{n}` is the only placeholder, and must be written exactly so."""
    if isinstance(value, Memory):
        return replace(value, long_term=_filled(value.long_term, values, from_table))
    if not isinstance(value, str):
        return [_filled(each, values, from_table) for each in value]
    if from_table:
        return _SLOT.sub(lambda slot: values.get(_plain(slot[1]), slot[0]), value)
    return value.replace("{n}", values["n"])


def _slots(seat: Seat, variables: Variables) -> Iterable[tuple[str, str]]:
    texts = ((key, variables.without(text)) for key, text in seat.fillable())
    return ((key, slot) for key, text in texts for slot in _SLOT.findall(text))


def _plain(column: str) -> str:
    return " ".join(column.split()).casefold()
