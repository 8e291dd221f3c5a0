"""Where an MCP server is."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from folkmoot.core.secrets import VARIABLE, is_web_address
from folkmoot.core.tool import ToolError
from folkmoot.tools.environment import NotSetUp, expand
from folkmoot.tools.options import ToolOptions

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Target:
    """An entry with its variables filled in. Equal targets share a connection."""

    label: str
    """What messages call it. It holds no key and no folder."""
    variables: frozenset[str]
    """Those that were filled in, whose values messages must hide."""
    command: tuple[str, ...] = field(default=(), repr=False)
    env: Pairs = field(default=(), repr=False)
    cwd: Path | None = None
    url: str = field(default="", repr=False)
    headers: Pairs = field(default=(), repr=False)


def target_of(options: ToolOptions) -> Target:
    written = [*(options.command or ()), *options.env.values(), *options.headers.values()]
    variables = frozenset(VARIABLE.findall(" ".join([*written, options.url or ""])))
    if options.url:
        host = options.url.split("//")[-1].split("/")[0].split("?")[0].rpartition("@")[2]
        label, headers = f"The MCP server at {host}", _filled(options.headers)
        if not is_web_address(url := expand(options.url)):
            raise ToolError(f"{label} needs an address such as http://localhost:8000/mcp.")
        if not all(value.isascii() and value.isprintable() for _, value in headers):
            raise ToolError(f"{label} cannot be sent its headers. Keep each to a line of ASCII.")
        return Target(label, variables, url=url, headers=headers)
    assert options.command
    label = f'The MCP server "{Path(options.command[0]).name}"'
    command, env = tuple(map(expand, options.command)), _filled(options.env)
    cwd = Path(expand(options.cwd or ".")).expanduser().absolute()
    if not cwd.is_dir():
        raise ToolError(f'{label} has no folder to start in. Check "cwd".')
    program = str(cwd / command[0]) if os.sep in command[0] or "/" in command[0] else command[0]
    if not shutil.which(program, path=dict(env).get("PATH")):
        advice = 'Install it, or mend "command".'
        if len(command) == 1 and " " in command[0] and not Path(command[0]).is_absolute():
            advice = 'Give each word of "command" as an item of its own: [python, server.py].'
        raise NotSetUp(f"{label} is not a program on this computer. {advice}")
    return Target(label, variables, (program, *command[1:]), env, cwd)


def _filled(pairs: dict[str, str]) -> Pairs:
    return tuple((name, expand(value)) for name, value in sorted(pairs.items()))
