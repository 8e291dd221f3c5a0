"""The files of one `documents` entry, read once for a whole run, and what is wrong with them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from folkmoot.core.privacy import Place
from folkmoot.core.tool import ToolContext, ToolError
from folkmoot.tools.documents.cache import index_folder, prune
from folkmoot.tools.documents.listing import File, Listing, list_files, list_texts, printable
from folkmoot.tools.documents.progress import progress
from folkmoot.tools.documents.reading_cache import read_file

_MOST_NAMED = 100


@dataclass(frozen=True, slots=True)
class Origin:
    """Where documents come from: places on the disk, or else texts by name."""

    places: tuple[Place, ...] = ()
    texts: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        names = [place.pattern or place.path.name for place in self.places]
        return printable(", ".join((names or [name for name, _ in self.texts])[:5]))


@dataclass(frozen=True, slots=True, eq=False)
class Collection:
    origin: Origin
    listing: Listing
    characters: dict[str, int]
    """The length of each file that gave text, by path."""
    problems: dict[str, str]

    @property
    def readable(self) -> dict[str, File]:
        return {path: self.listing.files[path] for path in self.characters}


async def collect(origin: Origin, context: ToolContext) -> Collection:
    """Warns of each file that cannot be read whole. Raises ToolError if none can be read."""
    return await context.once(origin, lambda: _collect(origin, context))


async def _collect(origin: Origin, context: ToolContext) -> Collection:
    # Unlike an executor's threads, call_user's do not hold up Ctrl-C during a long PDF.
    listing: Listing = await context.call_user(_list, origin, context)
    characters, problems = {}, dict(listing.problems)
    with progress("Reading documents", len(listing.files)) as advance:
        for path, file in listing.files.items():
            reading = await context.call_user(read_file, path, file)
            if reading.document.text:
                characters[path] = len(reading.document.text)
            if reading.problem:
                problems[path] = reading.problem
            advance(1)
    await context.once(prune, lambda: context.call_user(prune, index_folder()))
    for warning in warnings_of(problems, listing.files):
        context.warn(warning)
    if not characters and listing.withheld:
        context.warn(
            f"There is nothing to search in {origin} but the scenario's own files and "
            "seats' private documents. To share one of those, name it in the documents."
        )
    elif not characters:
        files = listing.files
        causes = [f"{files[at].name} {cause}" for at, cause in problems.items() if at in files]
        advice = " ".join(causes[:3]) or "Put some files there."
        raise ToolError(printable(f"There is no readable document in {origin}. {advice}"))
    return Collection(origin, listing, characters, problems)


def _list(origin: Origin, context: ToolContext) -> Listing:
    if origin.texts:
        return list_texts(origin.texts)
    return list_files(origin.places, context.privacy().document_filter())


def warnings_of(problems: Mapping[str, str], files: Mapping[str, File]) -> Iterator[str]:
    """One for each cause, so that a folder of pictures is not a page of warnings."""
    by_cause = defaultdict(list)
    for path, cause in sorted(problems.items()):
        inline = path in files and files[path].text is not None
        by_cause[cause].append(printable(files[path].name if inline else path))
    for cause, paths in by_cause.items():
        if len(paths) == 1:
            yield f"{paths[0]} {cause}"
        else:
            more = ", ..." if len(paths) > _MOST_NAMED else ""
            named = ", ".join(paths[:_MOST_NAMED])
            yield f"Each of these {len(paths)} files {cause} {named}{more}"
