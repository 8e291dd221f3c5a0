"""Reads the `--set KEY=VALUE` flags, and the files that their values name."""

import sys
from collections.abc import Sequence

from folkmoot.cli.text_input import read_text
from folkmoot.core.errors import InputError
from folkmoot.scenario.overlay import Setting, Untyped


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
    try:
        return read_text(file)
    except InputError as error:
        missing = file != "-" and "cannot be read" in str(error)
        raise setting.fault(
            f"{error}{' For text that starts with @, write @@.' * missing}"
        ) from None
