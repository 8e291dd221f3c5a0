"""A response that the browser saves as a file."""

from starlette.responses import Response

_MEDIA = {
    ".md": "text/markdown",
    ".html": "text/html",
    ".jsonl": "application/jsonl",
    ".csv": "text/csv",
    ".yaml": "application/yaml",
    ".zip": "application/zip",
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}


def attachment(contents: str | bytes, name: str, suffix: str) -> Response:
    plain = "".join(c if c.isascii() and c.isalnum() else "-" for c in name)
    saved = {"Content-Disposition": f'attachment; filename="{plain}{suffix}"'}
    return Response(contents, headers=saved, media_type=_MEDIA[suffix])
