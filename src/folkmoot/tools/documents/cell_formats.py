"""A cell's value as its number format shows it: 12.5%, and not 0.125."""

import re
from datetime import date, time, timedelta

from xlfmt import format_value  # type: ignore[import-untyped]

_BY_COUNTRY = {
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    22: "yyyy-mm-dd h:mm",
}
"""Excel's built-in formats that follow the reader's country. These forms mean one day to all."""

Value = bool | int | float | date | time | timedelta


def format_of(number: int, code: str) -> str:
    """The code to use for the format that has this number in a workbook."""
    return _BY_COUNTRY.get(number, code)


def shown(value: Value, code: str, *, from_1904: bool = False) -> str:
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    # Excel shortens a long whole number only for want of room.
    if code.casefold() in ("general", "@") and type(value) in (int, float):
        assert isinstance(value, int | float)
        if abs(value) < 1e15 and value == int(value):
            return str(int(value))
    try:
        text = str(format_value(value, code, date1904=from_1904))
    except (ArithmeticError, ValueError):
        # Excel shows ### for a value that its format cannot hold.
        return str(value)
    return signed(text) if isinstance(value, int | float) and value < 0 else text


def signed(text: str) -> str:
    """For a negative value. A format may show the sign by colour alone, which text loses."""
    return (
        text if re.search("[-−(（▲△]|[CD]R", text) or not re.search("[1-9]", text) else f"-{text}"
    )
