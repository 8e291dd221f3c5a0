"""Reads the `--set KEY=VALUE` flags, and the files that their values name."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from folkmoot.core.decoding import decoded
from folkmoot.core.errors import InputError
from folkmoot.scenario.overlay import Setting, Untyped
from folkmoot.scenario.reading import MOST_BYTES


def settings_of(items: Sequence[str] | None) -> list[Setting]:
    settings, piped = [], False
    for number, item in enumerate(items or (), 1):
        key, equals, value = item.partition("=")
        if not equals or not key.strip():
            # It is not repeated, since it may be a credential that has lost its key.
            raise InputError(
                f"--set takes KEY=VALUE, as in --set protocol.rounds=2, and --set number {number} "
                f"has no {'key' if equals else '='}."
            )
        setting = Setting(key.strip(), Untyped(value), f"--set {key.strip()}")
        if value == "@-" and piped:
            raise setting.fault("standard input can be read only once. Use @FILE for this one.")
        piped |= value == "@-"
        if value.startswith("@"):
            text = value[1:] if value.startswith("@@") else _text_of(value[1:], setting)
            setting = setting._replace(value=text)
        settings.append(setting)
    return settings


def piped_setting(variable: str | None, items: Sequence[str] | None) -> Setting | None:
    """What is piped in, for a scenario whose whole input is `variable`, and was not given."""
    taken = any(item.partition("=")[2] == "@-" for item in items or ())
    if not variable or taken or not sys.stdin or sys.stdin.isatty():
        return None
    setting = Setting(f"vars.{variable}", None, f"--set vars.{variable}=@-")
    return setting._replace(value=_text_of("-", setting))


def _text_of(file: str, setting: Setting) -> str:
    name = "standard input" if file == "-" else f'"{file}"'
    try:
        if file == "-":
            raw = sys.stdin.buffer.read(MOST_BYTES + 1) if sys.stdin else b""
        else:
            with Path(os.path.expanduser(file)).open("rb") as stream:  # noqa: PTH111
                raw = stream.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        way = (
            "Pipe the text in, or use @FILE"
            if file == "-"
            else "For text that starts with @, write @@"
        )
        raise setting.fault(f"{name} cannot be read: {cause}. {way}.") from None
    if len(raw) > MOST_BYTES:
        raise setting.fault(
            f"{name} is larger than {MOST_BYTES // 10**6} MB, which is the limit. Give long texts "
            'to the seats as "documents".'
        )
    try:
        text = decoded(raw).rstrip("\n") if raw else ""
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise setting.fault(f"{name} is not text in a known encoding. Save it as plain UTF-8.")
    if not text.strip():
        way = "Check the command that feeds it" if file == "-" else "Fill it in"
        other = (
            "give nothing after the =" if setting.key.startswith("vars.") else "use the value null"
        )
        raise setting.fault(f"{name} is empty. {way}, or {other} to do without.")
    return text
