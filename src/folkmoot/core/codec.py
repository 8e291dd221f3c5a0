"""Events and values to and from JSON."""

import json
from typing import Any

import msgspec

from folkmoot.core.events import STORED, Event


def _from_pydantic(value: object) -> Any:
    from pydantic import BaseModel

    if not isinstance(value, BaseModel):
        raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")
    return value.model_dump(mode="json", by_alias=True)


_ENCODER = msgspec.json.Encoder(enc_hook=_from_pydantic)
_DECODERS = {name: msgspec.json.Decoder(kind) for name, kind in STORED.items()}
_ANY_EVENT = msgspec.json.Decoder(Event)


def encode(value: object) -> str:
    """One line of JSON."""
    return _ENCODER.encode(value).decode()


def decode_event(kind: str, line: str) -> Event:
    """Raises ValueError on damage. A type from a later version becomes a bare Event."""
    try:
        return _DECODERS.get(kind, _ANY_EVENT).decode(line)
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from None


def as_json(value: object) -> Any:
    """A copy of `value` as it will read back from the log. Raises TypeError if it cannot."""
    try:
        try:
            return msgspec.json.decode(_ENCODER.encode(value))
        except UnicodeEncodeError:
            return json.loads(valid_text(json.dumps(value, ensure_ascii=False)))
    except (RecursionError, ValueError, msgspec.MsgspecError) as error:
        raise TypeError(str(error)) from None


def valid_text(text: str) -> str:
    """`text` without the lone surrogates that no file or request can hold."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
