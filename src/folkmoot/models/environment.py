"""Keys and settings from the environment, or from a `.env` file."""

import io
import logging
import os
import stat
import sys
from functools import cache
from pathlib import Path

from folkmoot.core.decoding import decoded
from folkmoot.models.providers import known_providers


@cache
def load_dotenv() -> Path | None:
    """Add the nearest `.env` to the environment, once, and return its path.

    A variable that is already set keeps its value. A file that another user could have written
    is passed over with a warning, since it could send a key to any address.
    """
    try:
        here = Path.cwd()
        path = next(filter(_is_usable, (folder / ".env" for folder in (here, *here.parents))))
        data = path.read_bytes()
    except (OSError, StopIteration):
        return None
    import dotenv

    try:
        text = decoded(data, "replace").replace("\0", "")
    except UnicodeDecodeError:
        logging.getLogger("folkmoot").warning("%s is ignored: save it as UTF-8 text.", path)
        return None
    dotenv.load_dotenv(stream=io.StringIO(text), override=False)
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
    if not (os.access(path, os.R_OK) and path.is_file()):
        return False
    if doubt := _doubt_about(path):
        logging.getLogger("folkmoot").warning("%s is ignored: %s", path, doubt)
    return not doubt


def _doubt_about(path: Path) -> str:
    if sys.platform == "win32":
        return ""
    file, link = path.stat(), path.lstat()
    if not {file.st_uid, link.st_uid} <= {os.geteuid(), 0}:
        return "it belongs to another user. If you trust it, make a copy of your own."
    if file.st_mode & stat.S_IWOTH:
        return "any user can write to it. Read it over, then run chmod 600 on it."
    return ""
