"""The scenario that one row of data runs: with the row's task, and its fields as variables."""

from folkmoot.bench.data import DataSet, Row
from folkmoot.bench.records import plain
from folkmoot.core.errors import InputError
from folkmoot.scenario import Scenario
from folkmoot.scenario.refitting import piped_variable, require_topic
from folkmoot.scenario.scenario import asked
from folkmoot.scenario.variables import Variables, as_value, missing_from, texts_in
from folkmoot.text.authorship import labelled


def for_row(scenario: Scenario, data: DataSet, row: Row) -> Scenario:
    try:
        return asked(scenario, _question(scenario, data, row), _values(scenario, data, row))
    except InputError as error:
        raise InputError(f"{row.place}: {error}") from None


def whole_task(scenario: Scenario, data: DataSet, row: Row) -> str:
    """For a baseline or a judge: the topic, and the row's values that only roles or cues have."""
    written = texts_in([scenario.data["topic"], scenario.data.get("rules")])
    shown = {name for text in written for name in Variables(scenario.keys.vars).used_in(text)}
    values = _values(scenario, data, row).items()
    rest = (labelled(name, value) for name, value in values if name not in shown)
    return "\n\n".join([scenario.keys.topic, *rest])


def check_rows(scenario: Scenario, data: DataSet, limit: int | None) -> None:
    """Raise InputError for a row that could not run, before any row is paid for."""
    keys = scenario.keys
    for name in keys.vars:
        if (setting := scenario.settings.get(("vars", name))) and _is_field(name, data):
            raise setting.fault("the data has a field of this name. Leave one of them out.")
    for row in data.rows[:limit] if keys.vars or keys.based_on else ():
        question, values = _question(scenario, data, row), _values(scenario, data, row)
        try:
            require_topic(keys, question or keys.topic, scenario.folder)
        except InputError as error:
            raise InputError(f"{row.place}: {error}") from None
        lacking = [name for name in missing_from(keys) if name not in values]
        # The task itself may be what fills one.
        if lacking and (lacking := missing_from(for_row(scenario, data, row).keys)):
            raise InputError(
                f'{row.place}: this row has no "{lacking[0]}", which the scenario needs. Fill it '
                f"in, or give every row one value with --set vars.{lacking[0]}=TEXT."
            )


def _question(scenario: Scenario, data: DataSet, row: Row) -> str | None:
    """None if the scenario's own topic stands, because the task reaches it as a variable."""
    used = Variables(scenario.keys.vars).used_in(scenario.data["topic"])
    is_value = data.input in map(plain, [*used, piped_variable(scenario.keys) or ""])
    return None if is_value or not data.input else row.input


def _values(scenario: Scenario, data: DataSet, row: Row) -> dict[str, str]:
    values = {}
    for name in scenario.keys.vars:
        is_task = plain(name) == data.input or (
            name == "topic" and data.input and not row.get(name)
        )
        if (value := row.input if is_task else as_value(row.get(plain(name)))) is not None:
            values[name] = value
    return values


def _is_field(name: str, data: DataSet) -> bool:
    return any(row.get(plain(name)) is not None for row in data.rows)
