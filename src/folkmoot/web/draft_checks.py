"""Checks a draft as `folkmoot check` does a file, and says what a run of it would need."""

from contextlib import suppress
from functools import partial

from folkmoot.conversation import Conversation
from folkmoot.core.errors import InputError
from folkmoot.core.named_files import mentioned_in
from folkmoot.models.embedded.catalog import BUILT_IN, EMBEDDER
from folkmoot.report.language import translated
from folkmoot.scenario import Scenario, estimate
from folkmoot.scenario.readiness import readiness
from folkmoot.scenario.rewriting import keys_in
from folkmoot.web.draft_loader import DraftLoader, Vetted
from folkmoot.web.errors import located
from folkmoot.web.schemas import Check, Download, Draft, Problem
from folkmoot.web.upload_paths import by_name
from folkmoot.web.uploads import described


def checked_draft(draft: Draft, drafts: DraftLoader, language: str) -> Check:
    found, say, vetted = Check(errors=[]), partial(translated, language=language), None
    if draft.text is not None:
        with suppress(InputError):
            found.written = keys_in(draft.text)
    try:
        if draft.text is not None or draft.question is not None:
            vetted = drafts.vetted(draft)
            found.written, found.unreadable = vetted.as_written(), _unreadable(vetted)
        scenario = drafts.scenario(draft, vetted)
        found.scenario = scenario.data
        expected = estimate(scenario)
        # Some mistakes, such as a missing document, show only when the parts are put together.
        with Conversation.from_file(scenario, seed=draft.seed) as talk:
            ready = readiness(scenario, talk.agents)
    except InputError as error:
        message, line = located(error)
        message = by_name(message, vetted.upload) if vetted and vetted.upload else message
        found.errors = [Problem(message=say(message), line=line, path=list(error.place))]
        return found
    found.estimate, found.models = expected, ready.models
    found.warnings = list(map(say, ready.warnings))
    found.downloads = _downloads(scenario, ready.models)
    return found


def _unreadable(vetted: Vetted) -> list[str]:
    places = mentioned_in(vetted.with_files()[0], "documents")
    files = sorted({place.at(vetted.folder) for place in places})
    uploaded = (f for f in files if f.parent == vetted.upload and f.name in vetted.files)
    return [each.name for each in map(described, uploaded) if not each.readable]


def _downloads(scenario: Scenario, models: list[str]) -> list[Download]:
    sources = [BUILT_IN[name] for name in models if name in BUILT_IN]
    searches = mentioned_in(scenario.data, "documents")
    sources += [EMBEDDER] if searches and scenario.keys.embeddings in (None, "local") else []
    return [
        Download(model=str(each.repo), size=each.size or 0, for_search=each.embeds)
        for each in sources
        if not each.path.is_file()
    ]
