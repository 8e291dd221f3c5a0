"""FastAPI dependencies: the server's shared state, the visitor, and the visitor's seat."""

from collections import Counter
from typing import Annotated, Literal

from fastapi import Depends, Query, Request

from folkmoot.web.auth import Auth, Visitor
from folkmoot.web.catalogue import Catalogue
from folkmoot.web.draft_loader import DraftLoader
from folkmoot.web.errors import ApiError
from folkmoot.web.log_cache import LogCache
from folkmoot.web.run_service import RunService
from folkmoot.web.saved_scenarios import SavedScenarios
from folkmoot.web.settings import Settings
from folkmoot.web.uploads import Uploads


class ServerState:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.auth, self.uploads = Auth(settings), Uploads(settings)
        self.catalogue, self.logs = Catalogue(settings.folder), LogCache(settings.store)
        self.drafts = DraftLoader(settings, self.catalogue, self.uploads, self.logs.store)
        self.saved = SavedScenarios(settings, self.uploads)
        self.runs = RunService(settings, self.logs)
        self.streams = Counter[str | None]()
        """How many are open, by player."""


async def _server(request: Request) -> ServerState:
    server: ServerState = request.app.state.server
    return server


async def _visitor(request: Request) -> Visitor:
    visitor: Visitor = request.scope["visitor"]
    return visitor


ServerDep = Annotated[ServerState, Depends(_server)]
VisitorDep = Annotated[Visitor, Depends(_visitor)]

LanguageQuery = Annotated[
    Literal["en", "zh"] | None,
    Query(description="Of reasons and notes, by default the run's, and of errors."),
]


async def owner_only(visitor: VisitorDep) -> None:
    if visitor.player:
        raise ApiError(403, "A player's link gives only its seat's view of its run.")


async def _seat(
    run: str,
    visitor: VisitorDep,
    seat: Annotated[str | None, Query(alias="as", description="Only what this seat knew.")] = None,
) -> str | None:
    if visitor.player and (run != visitor.run or seat not in (None, visitor.seat)):
        await owner_only(visitor)
    return visitor.seat or seat


SeatDep = Annotated[str | None, Depends(_seat)]
