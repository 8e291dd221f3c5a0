"""Tells a database's URL from a file's path, and takes the password out of it."""

import os
import re
from urllib.parse import unquote

from folkmoot.core.errors import InputError

FORM = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
SECRET_PARAMETER = re.compile(r"(?i)passw|pwd|secret|scram_\w+_key")
_SCHEMES = ("postgresql://", "postgres://")
_NO_PATH = re.compile(
    r"(?i)^\W*\w[\w+.:-]+://|(^|[/\\\s\"'=])postgres(ql)?(\+\w+)?:|(^|[\s;?&])(password|dbname)\s*="
)
"""Another scheme, a URL that `Path` has mangled, or libpq's `key=value` form."""


def is_url(where: str | os.PathLike[str]) -> bool:
    """Raises InputError for a near miss, which would make a file with a password in its name."""
    text = os.fspath(where)
    if text.startswith(_SCHEMES):
        return True
    if _NO_PATH.search(text):
        raise InputError(
            f"the store is neither a file's path nor a URL of the form {FORM}. Begin it exactly "
            "so, and in Python pass it as a str, not a Path."
        )
    return False


def shown(where: str) -> str:
    """A store's path or URL, as it may be printed."""
    return without_password(where) if is_url(where) else where


def without_password(url: str) -> str:
    """The same URL otherwise, so that it still works with PGPASSWORD or a password file."""
    scheme, _, rest = url.partition("://")
    if "@" in rest.partition("/")[2] or rest.count("@") > 1 or "?" in rest.rpartition("@")[0]:
        # Nobody can tell where the password ends, and libpq would take some of it for a host.
        raise malformed()
    login, _, place = rest.rpartition("@")
    user, (place, _, query) = login.partition(":")[0], place.partition("?")
    kept = [p for p in query.split("&") if not SECRET_PARAMETER.search(unquote(p.split("=")[0]))]
    query = "&".join(filter(None, kept))
    return f"{scheme}://{user}{'@' if user else ''}{place}{'?' if query else ''}{query}"


def malformed() -> InputError:
    return InputError(
        f"the store's URL cannot be read, and is not shown since it may hold a password. Write it "
        f"as {FORM}?KEY=VALUE, with libpq's keys. Percent-encode any of @ / ? & = % or a space "
        "within a part, as in %40 for @."
    )
