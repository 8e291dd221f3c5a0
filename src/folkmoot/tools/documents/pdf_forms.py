"""What was filled in on a PDF form, which is kept apart from the text of its pages."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pypdf import PageObject
from pypdf.constants import AnnotationFlag
from pypdf.constants import FieldDictionaryAttributes as Attributes

from folkmoot.tools.documents.pdf_layout import Line, TextRun

_NO_VALUE = Attributes.FfBits.Password | Attributes.FfBits.Pushbutton
_DEEPEST_FIELD = 20
_BESIDE_A_BOX = 30
"""Points, within which the words to the right of a check box are its label."""


@dataclass(frozen=True, slots=True)
class _Field:
    name: str
    value: str
    is_box: bool
    area: list[float]


def fill_in(lines: list[Line], page: PageObject) -> list[Line]:
    """Each value beside its label or, where that is not clear, after the page under its name."""
    fields = list(_fields(page))
    runs = [run for line in lines for run in line if run.text.strip() and run.frame == (0, 0)]
    labels = [_label(field, runs) for field in fields]
    uses, rest = Counter(map(id, labels)), []
    for field, label in zip(fields, labels, strict=True):
        if not field.value:
            continue
        if label is None or uses[id(label)] > 1:
            rest.append([TextRun(": ".join(filter(None, (field.name, field.value))), 0, 0, 0)])
        elif field.is_box:
            label.text = f" {field.value} {label.text.lstrip()}"
        else:
            label.text = f"{label.text.rstrip(' _.…')} {field.value} "
    return [*lines, *rest]


def _label(field: _Field, runs: list[TextRun]) -> TextRun | None:
    (left, right), (bottom, top) = sorted(field.area[0::2]), sorted(field.area[1::2])
    level = [run for run in runs if bottom - run.size / 2 <= run.y <= top - run.size / 4]
    if field.is_box:
        beside = (run for run in level if left <= run.x <= right + _BESIDE_A_BOX)
        return min(beside, key=lambda run: run.x, default=None)
    before = [run for run in level if run.x < left and any(map(str.isalpha, run.text))]
    # A tall field has several lines beside it, and any of them may be its label.
    if any(abs(run.y - before[0].y) > run.size / 2 for run in before):
        return None
    return max(before, key=lambda run: run.x, default=None)


def _fields(page: PageObject) -> Iterator[_Field]:
    for reference in page.annotations or ():
        note = reference.get_object()
        if not isinstance(note, dict) or _own(note, "/F", 0) & AnnotationFlag.HIDDEN:
            continue
        area = [float(each.get_object()) for each in _own(note, "/Rect", ())]
        if len(area) != 4:
            continue
        if note.get("/Subtype") == "/FreeText":
            yield _Field("", _text(_own(note, "/Contents", "")), False, area)
        elif note.get("/Subtype") == "/Widget" and not (_inherited(note, "/Ff") or 0) & _NO_VALUE:
            name = _text(_inherited(note, "/TU") or _inherited(note, "/T"))
            if _inherited(note, "/FT") == "/Btn":
                state = str(note.get("/AS") or _inherited(note, "/V") or "/Off")[1:]
                name += f" {state}" * (state not in ("Off", "On", "Yes"))
                yield _Field(name, "☐" if state == "Off" else "☒", True, area)
            else:
                yield _Field(name, _value(note), False, area)


def _value(field: dict[str, Any]) -> str:
    """A list may store a code, and show other words for it."""
    options = (option.get_object() for option in _inherited(field, "/Opt") or ())
    shown = {_text(each[0]): _text(each[-1]) for each in options if isinstance(each, list)}
    value = _inherited(field, "/V")
    chosen = map(_text, value if isinstance(value, list) else [value])
    return ", ".join(shown.get(each, each) for each in chosen)


def _inherited(field: dict[str, Any], key: str) -> Any:
    for _ in range(_DEEPEST_FIELD):
        if key in field or not isinstance(parent := _own(field, "/Parent", None), dict):
            break
        field = parent
    return _own(field, key, None)


def _own(field: dict[str, Any], key: str, default: Any) -> Any:
    # pypdf follows a reference for `[]`, and not for `get`.
    return field[key] if key in field else default  # noqa: SIM401


def _text(value: Any) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""
