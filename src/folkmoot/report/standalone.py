"""An HTML page that loads nothing and runs nothing, whatever text is put in it."""

import base64
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from folkmoot.text.escaping import visible

_HEAD = """\
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{style}</style>"""
_POLICY = "default-src 'none'; style-src {}; base-uri 'none'; form-action 'none'"


def source_for(style: str) -> str:
    """What a content security policy names, to allow this inline style and no other."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()}'"


def standalone(
    template: Path, css: Path | None = None, /, **filters: Callable[..., Any]
) -> Callable[..., str]:
    """What fills in `template`. Its `head` holds the theme and `css`, by default its namesake."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    sheets = Path(__file__).with_name("theme.css"), css or template.with_suffix(".css")
    style = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    environment = Environment(
        loader=FileSystemLoader(template.parent),
        autoescape=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= filters
    head = _HEAD.format(policy=_POLICY.format(source_for(style)), style=style)
    return environment.from_string(template.read_text(encoding="utf-8"), {"head": head}).render
