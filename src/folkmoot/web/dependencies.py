"""The parts of one server, and how a route gets at them and at its visitor."""

from collections import Counter
from typing import Annotated

from fastapi import Depends, Query, Request

from folkmoot.web.access import Access, Visitor
from folkmoot.web.catalogue import Shelf
from folkmoot.web.drafts import Drafts
from folkmoot.web.errors import Refusal
from folkmoot.web.logs import Logs
from folkmoot.web.run_service import Usher
from folkmoot.web.settings import Settings
from folkmoot.web.uploads import Uploads


class House:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.access, self.uploads = Access(settings), Uploads(settings)
        self.shelf, self.logs = Shelf(settings.folder), Logs(settings.store)
        self.drafts = Drafts(settings, self.shelf, self.uploads)
        self.usher = Usher(settings, self.logs)
        self.streams = Counter[str | None]()
        """How many are open, by player."""


async def _house(request: Request) -> House:
    house: House = request.app.state.house
    return house


async def _visitor(request: Request) -> Visitor:
    visitor: Visitor = request.scope["visitor"]
    return visitor


Here = Annotated[House, Depends(_house)]
Who = Annotated[Visitor, Depends(_visitor)]


async def owner_only(visitor: Who) -> None:
    if visitor.player:
        raise Refusal(403, "A player's link gives only its seat's view of its run.")


async def _seat(
    run: str,
    visitor: Who,
    seat: Annotated[str | None, Query(alias="as", description="Only what this seat knew.")] = None,
) -> str | None:
    if visitor.player and (run != visitor.run or seat not in (None, visitor.seat)):
        await owner_only(visitor)
    return visitor.seat or seat


Viewpoint = Annotated[str | None, Depends(_seat)]
