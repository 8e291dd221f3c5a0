"""Authentication: a token or cookie belongs to the owner, or to a player with one seat."""

import hashlib
import hmac
import json
import secrets
from contextlib import suppress
from dataclasses import dataclass

from folkmoot.core.files import make_private_folder
from folkmoot.web.settings import Settings


@dataclass(frozen=True, slots=True)
class Visitor:
    player: str | None = None
    """An id that is no secret. None for the owner."""
    run: str | None = None
    seat: str | None = None


OWNER = Visitor()


class Auth:
    """Checks tokens. Only a digest of each player's token is kept, as the name of a file."""

    def __init__(self, settings: Settings) -> None:
        self._token, self._port = _digest(settings.token), settings.port
        self._folder = settings.home / "players"
        # Browsers send a cookie to every port of a host, so it must not be the token itself.
        self._cookie = hmac.new(self._token.encode(), b"%d" % self._port, "sha256").hexdigest()

    def by_token(self, token: str) -> Visitor | None:
        digest = _digest(token)
        if hmac.compare_digest(digest, self._token):
            return OWNER
        with suppress(OSError, ValueError, KeyError):
            held = json.loads((self._folder / digest).read_bytes())
            return Visitor(digest[:12], held["run"], held["seat"])
        return None

    def by_cookie(self, name: str, value: str) -> Visitor | None:
        if name == self.cookie_name(None):
            return OWNER if hmac.compare_digest(_digest(value), _digest(self._cookie)) else None
        found = self.by_token(value) if name.startswith(self.cookie_name("")) else None
        return found if found and name == self.cookie_name(found.player) else None

    def cookie_name(self, player: str | None) -> str:
        return f"folkmoot_{self._port}" + ("" if player is None else f"_{player}")

    def cookie_value(self, visitor: Visitor, token: str) -> str:
        return token if visitor.player else self._cookie

    def invite(self, run: str, seat: str) -> str:
        token = secrets.token_urlsafe(24)
        make_private_folder(self._folder)
        (self._folder / _digest(token)).write_text(json.dumps({"run": run, "seat": seat}))
        return token

    def is_invited(self, player: str) -> bool:
        return any(self._folder.glob(f"{player}*"))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="backslashreplace")).hexdigest()
