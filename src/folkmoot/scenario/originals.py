"""The bundled scenarios as they are written, and as they are for any other topic."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from folkmoot.core.conforming import conformed
from folkmoot.core.options import Options, parse
from folkmoot.scenario.checking import checked
from folkmoot.scenario.overlay import Overlay
from folkmoot.scenario.personas import populated
from folkmoot.scenario.reading import read
from folkmoot.scenario.references import resolve

FOLDER = Path(__file__).resolve().parent / "bundled"
_CASES = FOLDER.with_name("any_topic")
CHINESE = "-zh"
_YES_OR_NO = (
    r"(?i)\A(?!.*(?:\bor\b|还是))"
    r"(?:(?:should|shall|must|is|are|was|were|do|does|did|can|could|will|would|has|have) "
    r"[^\n?]{3,200}\??|.{0,60}(?:是否|该不该|应不应|要不要|能不能|能否|吗).{0,60})\Z"
)
_KINDS = {
    "yes-or-no": _YES_OR_NO,
    "proposal": r"(?i)\A(?!.*\bor\b)(?:should|shall) [^\n?]{3,200}\??\Z",
}


@dataclass(frozen=True, kw_only=True)
class TopicCase(Options):
    """What a scenario does with one kind of topic. `any_topic/NAME.yaml` lists them in order."""

    when: str = ""
    """`proposal`, `yes-or-no`, or a regular expression that finds it. By default, any topic."""
    accepts: str = ""
    """`file.py:function`, which is true of such a topic."""
    changes: dict[str, Any] = field(default_factory=dict)
    """The keys that differ from the original's, as in a condition."""
    refuse: str = ""
    """Why the scenario cannot take it, and what to use instead."""
    var: str = ""
    """The topic is really the value of this variable."""
    without_documents: str = ""
    """What to tell a user who has brought no documents in place of the original's."""

    def covers(self, topic: str) -> bool:
        found = bool(re.search(_KINDS.get(self.when, self.when), topic.strip()))
        return found and (not self.accepts or bool(resolve(self.accepts, FOLDER)(topic)))


@dataclass(frozen=True)
class Original:
    """A bundled scenario. Its data is shared, and must not be changed."""

    name: str
    data: dict[str, Any]
    cases: list[TopicCase]
    versions: list[dict[str, Any]]
    """The data for each case."""

    def has_topic(self, topic: str) -> bool:
        return topic.split() == str(self.data["topic"]).split()

    def for_topic(self, topic: str) -> tuple[TopicCase, dict[str, Any]]:
        pairs = () if self.has_topic(topic) else zip(self.cases, self.versions, strict=True)
        return next((pair for pair in pairs if pair[0].covers(topic)), (TopicCase(), self.data))


def bundled_files() -> dict[str, Path]:
    return dict(sorted((file.stem, file) for file in FOLDER.glob("*.yaml")))


@cache
def original(name: str) -> Original:
    data = populated(*checked(read(FOLDER / f"{name}.yaml", name).tree), FOLDER)[0]
    file = _CASES / f"{name.removesuffix(CHINESE)}.yaml"
    language = "zh" if name.endswith(CHINESE) else "en"
    written = read(file, file.name).tree[language] if file.exists() else []
    cases = [parse(TopicCase, conformed(each, TopicCase)) for each in written]
    return Original(name, data, cases, [checked(Overlay(data, c.changes).data)[0] for c in cases])
