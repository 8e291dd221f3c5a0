"""Files for a draft's seats."""

from fastapi import APIRouter, Request

from folkmoot.web.dependencies import LanguageQuery, ServerDep
from folkmoot.web.schemas import Upload, UploadedFile

router = APIRouter(prefix="/api/uploads", tags=["scenarios"])
_BYTES = {"content": {"application/octet-stream": {}}, "required": True}


@router.post("", status_code=201)
def create_upload(server: ServerDep) -> Upload:
    return Upload(id=server.uploads.create(), files=[])


@router.get("/{upload}")
def read_upload(upload: str, server: ServerDep, language: LanguageQuery = None) -> Upload:
    return server.uploads.describe(upload, language or "en")


@router.put("/{upload}/{name:path}", status_code=201, openapi_extra={"requestBody": _BYTES})
async def add_file(
    upload: str, name: str, request: Request, server: ServerDep, language: LanguageQuery = None
) -> UploadedFile:
    """The name is made safe, and numbered if another file has it. Use the one that comes back."""
    return await server.uploads.add(upload, name, request.stream(), language or "en")


@router.delete("/{upload}/{name}", status_code=204)
def remove_file(upload: str, name: str, server: ServerDep) -> None:
    """Runs that have been started keep it."""
    server.uploads.remove(upload, name, server.logs.store.setups())
