"""The documents and pictures that a model in a seat would be given, for the person who is there."""

from typing import NamedTuple

from folkmoot.conversation.conversation import Conversation
from folkmoot.core.errors import InputError
from folkmoot.core.model import Image
from folkmoot.core.tool import ToolError
from folkmoot.tools.documents.listing import File, distinct_names
from folkmoot.tools.documents.reading_cache import read_file
from folkmoot.tools.documents.toolkit import DocumentToolkit


class SeatDocument(NamedTuple):
    name: str
    path: str
    file: File

    def text(self) -> str:
        """As a model would read it, and so without what the file only hides."""
        reading = read_file(self.path, self.file)
        return reading.document.text or f"{self.name} {reading.problem}"


def documents_of(talk: Conversation, seat: str) -> list[SeatDocument]:
    run, files = talk._run, dict[str, File]()
    for toolkit in run.cast.toolkits.get(seat, ()):
        if isinstance(toolkit, DocumentToolkit):
            try:
                files |= toolkit.files(run.services.toolsets.privacy())
            except ToolError as error:
                raise InputError(str(error)) from None
    names = distinct_names({path: file.name for path, file in files.items()})
    return [SeatDocument(names[path], path, file) for path, file in files.items()]


def pictures_of(talk: Conversation) -> tuple[Image, ...]:
    return talk._run.cast.images
