"""What can be run: scenarios, checks of drafts, and uploads."""

from fastapi import APIRouter, Request

from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError
from folkmoot.scenario import estimate
from folkmoot.scenario.readiness import readiness
from folkmoot.web.dependencies import ServerDep
from folkmoot.web.errors import located
from folkmoot.web.schemas import Check, Draft, Entry, Problem, Upload, UploadedFile, Written

router = APIRouter(prefix="/api", tags=["scenarios"])
_BYTES = {"content": {"application/octet-stream": {}}, "required": True}


@router.get("/scenarios")
def list_scenarios(server: ServerDep) -> list[Entry]:
    return server.catalogue.entries()


@router.get("/scenarios/{name:path}")
def read_scenario(name: str, server: ServerDep) -> Written:
    return server.catalogue.written(name)


@router.post("/checks")
def check_draft(draft: Draft, server: ServerDep) -> Check:
    """Find a draft's mistakes and estimate its usage, with no call to a model."""
    scenario = None
    try:
        scenario = server.drafts.scenario(draft)
        expected = estimate(scenario)
        # Some mistakes, such as a missing document, show only when the parts are put together.
        with Conversation.from_file(scenario, seed=draft.seed) as talk:
            ready = readiness(scenario, talk.agents)
    except InputError as error:
        message, line = located(error)
        keys = scenario.data if scenario else None
        return Check(errors=[Problem(message=message, line=line)], scenario=keys)
    return Check(errors=[], scenario=scenario.data, estimate=expected, **ready._asdict())


@router.post("/uploads", status_code=201)
def create_upload(server: ServerDep) -> Upload:
    return server.uploads.create()


@router.get("/uploads/{upload}")
def read_upload(upload: str, server: ServerDep) -> Upload:
    return server.uploads.describe(upload)


@router.put("/uploads/{upload}/{name:path}", status_code=201, openapi_extra={"requestBody": _BYTES})
async def add_file(upload: str, name: str, request: Request, server: ServerDep) -> UploadedFile:
    """The name is made safe. Use the one that comes back."""
    return await server.uploads.add(upload, name, request.stream())
