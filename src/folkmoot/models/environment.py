"""Keys and settings from the environment, or from a `.env` file."""

import io
import os
from functools import cache
from pathlib import Path

from folkmoot.core.decoding import as_unicode
from folkmoot.models.providers import known_providers


@cache
def load_dotenv() -> Path | None:
    """Add the nearest `.env` to the environment, once, and return its path.

    A variable that is already set keeps its value.
    """
    try:
        here = Path.cwd()
        path = next(filter(_is_usable, (folder / ".env" for folder in (here, *here.parents))))
        data = path.read_bytes()
    except (OSError, StopIteration):
        return None
    import dotenv

    text = as_unicode(data, "replace").replace("\0", "")
    dotenv.load_dotenv(stream=io.StringIO(text, newline=None), override=False)
    return path


def found_keys() -> list[tuple[str, str]]:
    """(variable, provider) for every provider's key that is set."""
    load_dotenv()
    found: dict[str, str] = {}
    for name, provider in known_providers().items():
        for variable in provider.keys:
            if os.environ.get(variable, "").strip():
                found.setdefault(variable, name)
    return list(found.items())


def _is_usable(path: Path) -> bool:
    # A virtual environment is often a folder named .env.
    return os.access(path, os.R_OK) and path.is_file()
