"""Builds the FastAPI app from the routes, the page and the middleware."""

import mimetypes
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from folkmoot.core.errors import FolkmootError
from folkmoot.web.dependencies import ServerState, owner_only
from folkmoot.web.errors import response_to
from folkmoot.web.middleware import AuthMiddleware
from folkmoot.web.routes import completions, history, run_control, run_views, scenarios, uploads
from folkmoot.web.schemas import Failure
from folkmoot.web.settings import PAGE


def create_app(server: ServerState) -> ASGIApp:
    app = FastAPI(
        title="Folkmoot",
        version=version("folkmoot"),
        # These two pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # The middleware does the checking. This tells OpenAPI of it.
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={"4XX": {"model": Failure}, "5XX": {"model": Failure}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.server = server
    app.include_router(run_views.router)
    for module in (scenarios, uploads, run_control, history, completions):
        app.include_router(module.router, dependencies=[Depends(owner_only)])
    for kind in (HTTPException, RequestValidationError, FolkmootError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _error_response)
    # Windows may have scripts down as text/plain, which browsers refuse to run as modules.
    mimetypes.add_type("text/javascript", ".js")
    app.add_api_route("/", _page, include_in_schema=False)
    app.mount("/page", StaticFiles(directory=PAGE))
    return AuthMiddleware(app, server.settings, server.auth)


async def _error_response(request: Request, error: Exception) -> Response:
    return response_to(error, request.query_params.get("language", "en"))


def _page() -> FileResponse:
    return FileResponse(PAGE / "index.html")
