"""What can be run: the listed scenarios, drafts, and those that were saved."""

from fastapi import APIRouter
from fastapi.responses import Response

from folkmoot.scenario.rewriting import rewritten
from folkmoot.web.dependencies import LanguageQuery, ServerDep
from folkmoot.web.draft_checks import checked_draft
from folkmoot.web.draft_copies import as_download, draft_of_run
from folkmoot.web.responses import attachment
from folkmoot.web.schemas import Check, Draft, Edit, Entry, Saved, Saving, Text, Written

router = APIRouter(prefix="/api", tags=["scenarios"])


@router.get("/scenarios")
def list_scenarios(server: ServerDep) -> list[Entry]:
    return server.catalogue.entries()


@router.get("/scenarios/{name:path}")
def read_scenario(name: str, server: ServerDep) -> Written:
    """Under `serve --model`, its text is without the models that are replaced."""
    return server.catalogue.written(name, models=not server.settings.model)


@router.post("/checks")
def check_draft(draft: Draft, server: ServerDep, language: LanguageQuery = None) -> Check:
    """Find a draft's mistakes and estimate its usage, with no call to a model."""
    with server.uploads.unchanged(draft.upload):
        return checked_draft(draft, server.drafts, language or "en")


@router.post("/texts")
def edit_text(edit: Edit) -> Text:
    """The text, changed so that it says `keys`, with its comments."""
    return Text(text=rewritten(edit.text, edit.keys))


@router.post("/downloads", response_class=Response)
def download_draft(draft: Draft, server: ServerDep) -> Response:
    """A scenario file or, if it needs other files, a zip of them all."""
    most = server.settings.caps.upload_bytes
    with server.uploads.unchanged(draft.upload):
        suffix, contents = as_download(draft, server.drafts.vetted(draft), most)
    return attachment(contents, "scenario", suffix)


@router.post("/runs/{run}/drafts", status_code=201)
def draft_from_run(run: str, server: ServerDep) -> Draft:
    """The run's scenario and a copy of its uploads, to run again."""
    return draft_of_run(server.logs.read(run).start, server.drafts.setup_of(run), server.uploads)


@router.get("/saved")
def list_saved(server: ServerDep) -> list[Saved]:
    return server.saved.listed()


@router.post("/saved", status_code=201)
def save_draft(saving: Saving, server: ServerDep) -> Saved:
    return server.saved.save(saving)


@router.put("/saved/{saved}")
def replace_saved(saved: str, saving: Saving, server: ServerDep) -> Saved:
    return server.saved.save(saving, saved)


@router.post("/saved/{saved}/drafts", status_code=201)
def draft_from_saved(saved: str, server: ServerDep) -> Draft:
    return server.saved.draft(saved)


@router.delete("/saved/{saved}", status_code=204)
def delete_saved(saved: str, server: ServerDep) -> None:
    server.saved.delete(saved)
