"""Checks each request's Host, Origin, token and body size, and adds security headers."""

import asyncio
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from folkmoot.report.standalone import source_for
from folkmoot.web.auth import Auth, Visitor
from folkmoot.web.errors import ApiError, response_to
from folkmoot.web.settings import PAGE, Settings

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NO_TOKEN = (
    "This needs a token. Open the link that `folkmoot serve` printed or, if FOLKMOOT_TOKEN is set, "
    "add ?token= and its value to the address. A program sends `Authorization: Bearer TOKEN`."
)
_COOKIE_SECONDS = 30 * 24 * 3600


class AuthMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings, auth: Auth) -> None:
        self._app, self._settings, self._auth = app, settings, auth

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request, answer = Request(scope), self._app
        try:
            self._check_addresses(request)
            if scope["path"] == "/" and "token" in request.query_params:
                answer = await asyncio.to_thread(self._sign_in, request)
            else:
                scope["visitor"] = await asyncio.to_thread(self._visitor, request)
                receive = self._bounded(request, receive)
        except ApiError as error:
            answer = response_to(error, request.query_params.get("language", "en"))
            if scope["path"] == "/" and "text/html" in request.headers.get("accept", ""):
                answer = _error_page(error)
        return await answer(scope, receive, with_headers)

    def _check_addresses(self, request: Request) -> None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self._is_ours(host):
            raise ApiError(403, "This server is not known by that name. Add it with --allow-host.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise ApiError(403, "Pages from another origin may not use this server.")

    def _is_ours(self, host: str) -> bool:
        """A hostile site can point a name of its own at this server, but not a bare address."""
        try:
            parts = urlsplit(f"//{host}")
            if parts.netloc != host or "@" in host or parts.port == 0:
                return False
            if parts.hostname == "localhost" or parts.hostname in self._settings.names:
                return True
            return ipaddress.ip_address(parts.hostname or "").is_loopback or self._settings.exposed
        except ValueError:
            return False

    def _sign_in(self, request: Request) -> Response:
        """Trade the link's token for a cookie, and take it out of the address bar."""
        token = request.query_params["token"]
        if not (visitor := self._auth.by_token(token)):
            raise ApiError(401, f"That link is wrong or has ended. {_NO_TOKEN}")
        redirect = RedirectResponse(f"/?player={visitor.player}" if visitor.player else "/", 303)
        # Strict would hold the cookie back when the link is followed from a mail or a chat.
        redirect.set_cookie(
            self._auth.cookie_name(visitor.player),
            self._auth.cookie_value(visitor, token),
            max_age=_COOKIE_SECONDS,
            httponly=True,
            samesite="lax",
            secure=request.url.scheme == "https",
        )
        return redirect

    def _visitor(self, request: Request) -> Visitor:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            found = self._auth.by_token(token.strip())
        else:
            # The page's own files are fetched with no `player` in their address.
            anyone = request.scope["path"].startswith("/page/")
            wanted = self._auth.cookie_name(request.query_params.get("player"))
            cookies = [pair for pair in request.cookies.items() if anyone or pair[0] == wanted]
            found = next(filter(None, (self._auth.by_cookie(*pair) for pair in cookies)), None)
        if found is None:
            raise ApiError(401, _NO_TOKEN)
        return found

    def _bounded(self, request: Request, receive: Receive) -> Receive:
        caps = self._settings.caps
        is_file = request.method == "PUT" and request.scope["path"].startswith("/api/uploads/")
        most, read = caps.file_bytes if is_file else caps.body_bytes, 0
        too_large = ApiError(413, f"The body is larger than {most:,} bytes, which is the limit.")
        if (stated := request.headers.get("content-length", "")).isdecimal() and int(stated) > most:
            raise too_large

        async def counted() -> Message:
            nonlocal read
            message = await receive()
            read += len(message.get("body", b""))
            if read > most:
                raise too_large
            return message

        return counted


def _error_page(error: ApiError) -> Response:
    if error.status_code != 401:
        return PlainTextResponse(error.detail, error.status_code)
    # A style sheet would want the token too, so the style is inline and allowed by its digest.
    page = (PAGE / "locked.html").read_text("utf-8")
    style = page.partition("<style>")[2].partition("</style>")[0]
    policy = _POLICY.replace("style-src 'self'", f"style-src {source_for(style)}")
    return HTMLResponse(page, 401, {"Content-Security-Policy": policy})
