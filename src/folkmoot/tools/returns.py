"""What a user's function returns, as the engine takes it."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from folkmoot.core.model import Image
from folkmoot.core.passages import Passage
from folkmoot.core.tool import Output
from folkmoot.tools.descriptions import note


def output_of(value: Any) -> Output:
    if isinstance(value, Output):
        return value
    if value is None:
        return Output(note("done"))
    items = _flattened(value)
    if not any(isinstance(item, Passage | Image) for item in items):
        return Output(_text_of(value))
    rest = [item for item in items if item is not None and not isinstance(item, Passage | Image)]
    return Output(
        "\n\n".join(map(_text_of, rest)),
        [item for item in items if isinstance(item, Passage)],
        [item for item in items if isinstance(item, Image)],
    )


def _flattened(value: Any) -> list[Any]:
    """A list is opened only if it holds a passage or a picture. Other data keeps its shape."""
    if isinstance(value, list | tuple):
        items = [inner for item in value for inner in _flattened(item)]
        if any(isinstance(item, Passage | Image) for item in items):
            return items
    return [value]


def _text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    plain = to_jsonable_python(value, fallback=_plainer)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _plainer(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    # NumPy's arrays and scalars.
    return value.tolist() if hasattr(value, "tolist") else str(value)
