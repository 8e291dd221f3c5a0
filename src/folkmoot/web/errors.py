"""Every error as one JSON shape, which is also the one that OpenAI's clients read."""

import re

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from folkmoot.core.codec import encode, valid_text
from folkmoot.core.errors import FolkmootError, InputError, RunBusyError, StoreError
from folkmoot.report.language import translated

_CODES = {
    400: "bad_input",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    429: "too_many",
    502: "run_failed",
    503: "stopping",
}


class ApiError(HTTPException):
    """An HTTP error. FastAPI lets this kind through even while a body is being read."""

    def __init__(self, status: int, message: str, code: str | None = None) -> None:
        super().__init__(status, message)
        self.code = code


def located(error: InputError) -> tuple[str, int | None]:
    """The message without its `file:line: `, and the line."""
    if found := re.match(r".{1,300}?\.(?:ya?ml|json):(\d+): ", str(error), re.IGNORECASE):
        return str(error)[found.end() :], int(found[1])
    return str(error), None


def described(error: Exception, language: str = "en") -> tuple[int, dict[str, object]]:
    line = None
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        # Not the value itself, which may be large, or a key in the wrong place.
        first = error.errors()[0]
        status, message = 400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
    elif isinstance(error, InputError):
        status, (message, line) = 400, located(error)
    elif isinstance(error, FolkmootError):
        broken = isinstance(error, StoreError) and not isinstance(error, RunBusyError)
        status, message = 500 if broken else 409, str(error)
    else:
        status, message = 500, "The server failed. Its terminal has the details."
    fault = {
        "message": translated(valid_text(message), language),
        "type": "server_error" if status >= 500 else "invalid_request_error",
        "code": getattr(error, "code", None) or _CODES.get(status, "error"),
        "param": None,
        "line": line,
    }
    return status, {"error": fault}


def response_to(error: Exception, language: str = "en") -> Response:
    status, body = described(error, language)
    headers = dict(getattr(error, "headers", None) or {})
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    # OpenAI's clients would otherwise try again, and pay for the whole run each time.
    headers |= {"Retry-After": "2"} if status == 429 else {"X-Should-Retry": "false"}
    return Response(encode(body), status, headers, "application/json")
