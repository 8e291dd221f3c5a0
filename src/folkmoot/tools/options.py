"""One entry in a seat's list of tools, as a scenario file or a caller writes it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le, MinLen

from folkmoot.core import secrets
from folkmoot.core.errors import InputError, suggest
from folkmoot.core.options import Amount, Options, Path, Text

BUILT_IN = ("calculator", "python", "web_search", "read_page", "files")
FILE_TOOLS = ("list_files", "read_file", "write_file")

_OWN_KEYS = {
    "mcp": ("command", "env", "cwd", "url", "headers", "only"),
    "web_search": ("provider", "url", "search", "results"),
    "python": ("memory", "sandbox"),
    "files": ("only",),
}


@dataclass(frozen=True, kw_only=True)
class ToolOptions(Options):
    """A tool, or a server of tools, and its settings."""

    use: Text | Callable[..., Any]
    """`calculator`, `python`, `web_search`, `read_page`, `files`, `mcp` or `file.py:function`."""
    name: Text | None = None
    """What the model calls the tool. For `files` and `mcp`, a prefix for each tool's name."""
    description: Text | None = None
    """What the model is told of the tool. For `files` and `mcp`, it comes before each one's own."""
    approval: bool = False
    """A person must allow each call."""
    idempotent: bool | None = None
    """A call may run again if the process died before its result was stored."""
    timeout: Amount | None = None
    """Seconds that a call may take."""
    optional: bool = False
    """If it is not set up on this computer, warn and go on without it."""
    only: Annotated[list[Text], MinLen(1)] | None = None
    """For `files` and `mcp`: the tools to offer. By default, all."""
    command: Annotated[list[str], MinLen(1)] | None = None
    """For `mcp`: the program that serves over stdio, and its arguments, as a list."""
    env: dict[str, str] = field(default_factory=dict)
    """For `mcp`: variables for the program. `${NAME}` stands for one of yours."""
    cwd: Text | None = None
    """For `mcp`: the folder to start the program in."""
    url: Text | None = None
    """The address of an MCP server, or of the search service."""
    headers: dict[str, str] = field(default_factory=dict)
    """For `mcp`: extra HTTP headers. `${NAME}` stands for an environment variable."""
    provider: Literal["tavily", "searxng"] | None = None
    """For `web_search`. By default SearXNG where there is an address for it, and then Tavily."""
    search: Text | Callable[..., Any] | None = None
    """For `web_search`: your own `file.py:function`, from a query to a list of results."""
    results: Annotated[int, Ge(1), Le(20)] | None = None
    """For `web_search`: how many results a search gives. By default, 5."""
    memory: Annotated[int, Ge(32), Le(1_000_000)] | None = None
    """For `python`: megabytes that the code may use. By default, 512."""
    sandbox: Literal["auto", "monty", "bubblewrap"] | None = None
    """For `python`. By default bubblewrap where it works, and otherwise Monty."""

    def __post_init__(self) -> None:
        self._check_use()
        if (
            self.url
            and not secrets.VARIABLE.search(self.url)
            and not secrets.is_web_address(self.url)
        ):
            raise InputError('"url" must be an address such as http://localhost:8888.', "url")
        secrets.check_headers(self.headers)
        if self.use == "mcp":
            self._check_server()
        if self.search and (self.provider or self.url):
            raise InputError('"search" replaces "provider" and "url". Keep one way.', "search")
        for index, name in enumerate(self.only or ()):
            if self.use == "files" and name not in FILE_TOOLS:
                raise InputError(
                    f'unknown tool "{name}". {suggest(name, FILE_TOOLS)}', "only", index
                )

    def refuse_secrets(self) -> None:
        """Raise InputError if a credential is written out here, where it would be stored."""
        for path in self._secrets():
            raise InputError(
                f'"{".".join(map(str, path))}" holds a credential, and a scenario is stored with '
                "its run. Put it in an environment variable, and write ${NAME} here.",
                *path,
            )

    def _check_use(self) -> None:
        # A scenario is checked before its loader turns `file.py:function` into the function.
        kind = self.use if isinstance(self.use, str) and ":" not in self.use else ""
        if kind and kind not in (*BUILT_IN, "mcp"):
            raise InputError(f'unknown tool "{kind}". {suggest(kind, (*BUILT_IN, "mcp"))}', "use")
        for keys in _OWN_KEYS.values():
            for key in keys:
                if getattr(self, key) and key not in _OWN_KEYS.get(kind, ()):
                    owners = " and ".join(use for use, own in _OWN_KEYS.items() if key in own)
                    raise InputError(f'"{key}" is only for {owners}. Remove it.', key)

    def _check_server(self) -> None:
        if bool(self.command) == bool(self.url):
            raise InputError('an MCP server needs either "command" or "url". Give one.', "use")
        for key, needed in (("env", "command"), ("cwd", "command"), ("headers", "url")):
            if getattr(self, key) and not getattr(self, needed):
                raise InputError(f'"{key}" goes with "{needed}". Remove it.', key)

    def _secrets(self) -> Iterator[Path]:
        if self.url and secrets.address_holds_secret(self.url):
            yield ("url",)
        for key in ("headers", "env"):
            for name, value in getattr(self, key).items():
                if secrets.header_holds_secret(name, value) or secrets.address_holds_secret(value):
                    yield (key, name)
        words = self.command or []
        for index, word in enumerate(words):
            if _argument_holds_secret(word, words[index - 1] if index else ""):
                yield ("command", index)


def _argument_holds_secret(word: str, before: str) -> bool:
    """As in `--token abc`, `--token=abc`, `Authorization: abc` or an address with a password."""
    if secrets.address_holds_secret(word):
        return True
    if pair := re.fullmatch(r"([\w-]+)[=:]\s*(.*)", word):
        return secrets.header_holds_secret(pair[1], pair[2])
    follows_option = bool(re.fullmatch(r"--(?!no-)[\w-]+", before)) and not word.startswith("-")
    return follows_option and secrets.is_secret(word, secrets.names_secret(before))
