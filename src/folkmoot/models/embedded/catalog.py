"""What a `local` name stands for, and where its file is kept."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs

from folkmoot.core.errors import InputError, suggest

WINDOW = 8192
"""The window unless `context` says otherwise. A CPU takes minutes to read much more."""


@dataclass(frozen=True, slots=True)
class Source:
    """Where a model comes from: files on the hub or, with no `repo`, one file on this computer."""

    name: str
    repo: str | None
    files: tuple[str, ...]
    size: int | None = None
    """Bytes to download, for the models whose size is known without asking."""
    trained_window: int | None = None
    reply_tokens: int = 1024
    """Where a reply is cut unless `max_tokens` says otherwise."""
    tools: bool = False
    """Its chat template is known to have tool calls. llama.cpp ignores tools without one."""
    embeds: bool = False
    """It turns texts into vectors, and does not chat."""
    precision: str = "Q8_0"
    """What a checkpoint is converted to. Q4_0 is faster, and too coarse for the tiniest models."""

    @property
    def own_file(self) -> str:
        """How a user puts a file of their own in its place."""
        return "set embeddings: local:PATH.gguf" if self.embeds else "pass --model local:PATH.gguf"

    @property
    def converted(self) -> bool:
        """Whether the files are a checkpoint, which has to be made into a GGUF file."""
        return not self.files[0].lower().endswith(".gguf")

    @property
    def path(self) -> Path:
        """Where the GGUF file is, or will be."""
        if self.repo is None:
            return Path(self.files[0])
        made = f"{self.repo.rpartition('/')[2]}-{self.precision}.gguf"
        return models_folder() / self.repo / (made if self.converted else self.files[0])


DEFAULT = Source(
    "local",
    "unsloth/Qwen3.5-2B-GGUF",
    ("Qwen3.5-2B-Q4_K_M.gguf",),
    size=1_280_835_840,
    trained_window=262_144,
    tools=True,
)
_CHECKPOINT = ("model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json")
SMALL = Source(
    "local:small",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    _CHECKPOINT,
    size=3_424_887_180,
    trained_window=8192,
    precision="Q4_0",
)
TINY = Source(
    "local:tiny",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    _CHECKPOINT,
    size=271_169_733,
    trained_window=8192,
    reply_tokens=200,
)
EMBEDDER = Source(
    # Not plain `local`: an index is filed under this name, and must not outlive the model.
    "local:paraphrase-multilingual-MiniLM-L12-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ("model.safetensors", "config.json", "tokenizer.json"),
    size=479_723_763,
    trained_window=128,
    embeds=True,
)
BUILT_IN = {source.name: source for source in (DEFAULT, SMALL, TINY)}

# No step may be `..` or hold a Windows separator, because the steps become folders in the cache.
_ON_HUB = re.compile(r"(\w[\w.-]*/\w[\w.-]*)((?:/\w[^/\\:]*)+)", re.ASCII)


def models_folder() -> Path:
    return platformdirs.user_cache_path("folkmoot", appauthor=False) / "models"


def find_source(name: str) -> Source:
    if name in BUILT_IN:
        return BUILT_IN[name]
    place = name.removeprefix("local:")
    if not place.lower().endswith(".gguf"):
        hint = suggest(name, [*BUILT_IN, "local:PATH.gguf", "local:OWNER/REPO/FILE.gguf"])
        raise InputError(f'"{name}" is not a local model. {hint}')
    # Path.expanduser raises for a user that does not exist; this leaves a file that is not found.
    file = Path(os.path.expanduser(place))  # noqa: PTH111
    if (hub := _ON_HUB.fullmatch(place)) and not file.parent.is_dir():
        return Source(name, hub[1], (hub[2].removeprefix("/"),))
    return Source(name, None, (str(file.absolute()),))


def find_embedder(name: str) -> Source:
    if name in ("local", EMBEDDER.name):
        return EMBEDDER
    if not name.lower().endswith(".gguf"):
        raise InputError(
            f'"{name}" is not a local embedding model. Write "local", "local:PATH.gguf" or '
            '"local:OWNER/REPO/FILE.gguf".'
        )
    return replace(find_source(name), embeds=True)
