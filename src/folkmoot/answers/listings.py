"""Finds the Python in a reply, in one block or several, fenced or not."""

import ast
import re
from collections.abc import Iterator
from itertools import islice
from textwrap import dedent

from folkmoot.core.python_source import parsed
from folkmoot.text.code_blocks import code_blocks

_STARTS = re.compile(r"(?m)^(?:(?:async def|def|class|import|from) |@\w|\w+ = )")
_KEYWORD = re.compile(r"(?m)^\s*(?:async def|def|class|return|import|from) ")
_MARGIN = re.compile(r"(?m)^(?=\S)|\Z")
_DEFINITION = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_TRIES = 50
"""Each try at where a block ends parses it again."""
_MISSES = 5
"""After so many blocks that no end fits, each gets one try. A model in a loop makes hundreds."""


def code(text: str, name: str = "") -> str | None:
    """The last block that defines `name`, or anything, with what it needs from the others."""
    text = text.replace("\r\n", "\n")
    if _KEYWORD.search(text) and not _STARTS.match(text) and not parsed(text) and _is_body(text):
        return text
    fenced = (each.code for each in code_blocks(text) if each.may_be_python and each.code.strip())
    blocks = [block for block in fenced if parsed(block) or _is_body(block)]
    if not blocks and _KEYWORD.search(text):
        blocks = [text] if not parsed(text) and _is_body(text) else list(_unfenced(text))
    if not blocks:
        return None
    defines = re.compile(
        rf"(?m)^(?:async def|def|class) {re.escape(name)}" + (r"\b" if name else "")
    )
    if fitting := [n for n, block in enumerate(blocks) if defines.search(block)]:
        return _completed(blocks, fitting[-1], named=bool(name))
    # A whole function may be indented, as in a list.
    moved = [block for block in map(dedent, blocks) if name and defines.search(block)]
    return (moved or blocks)[-1]


def _is_body(text: str) -> bool:
    """Whether it is the inside of a function, perhaps with its first indent trimmed away."""
    return any(parsed(f"def _():\n{indent}{text}") for indent in ("", "    "))


def _unfenced(text: str) -> Iterator[str]:
    if parsed(text) and not _STARTS.search(text):
        yield text
    at, misses, pieces = 0, 0, []
    while start := _STARTS.search(text, at):
        rest, at = text[start.start() :], start.end()
        tries = _TRIES if misses < _MISSES else 1
        margins = [found.start() for found in islice(_MARGIN.finditer(rest), 1, tries + 1)]
        for end in [len(rest)] * (misses < _MISSES) + margins[::-1]:
            if tree := parsed(rest[:end]):
                # "Done" and "Note: fast" are Python too.
                prose = next((node.lineno - 1 for node in tree.body if _is_prose(node)), None)
                pieces.append("\n".join(rest[:end].split("\n")[:prose]))
                at = start.start() + end
                break
        else:
            misses += 1
    if any(map(_KEYWORD.search, pieces)):
        yield from pieces


def _is_prose(node: ast.stmt) -> bool:
    if isinstance(node, ast.AnnAssign):
        return node.value is None
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Name | ast.Compare)


def _completed(blocks: list[str], main: int, named: bool) -> str:
    """Leaves out the other blocks' examples and drafts, which could fail a right answer."""
    trees = [parsed(block) or ast.Module([], []) for block in blocks]
    others = [(n, node) for n, tree in enumerate(trees) if n != main for node in tree.body]
    bound = {name for node in trees[main].body for name in _binds(node)}
    wanted = {name for node in trees[main].body for name in _uses(node)} | {"*"}
    if not named:
        # The tests may call any of them.
        wanted |= {node.name for _, node in others if isinstance(node, _DEFINITION)}
    kept: set[ast.stmt] = set()
    while node := next((n for _, n in reversed(others) if _binds(n) & (wanted - bound)), None):
        kept.add(node)
        bound |= _binds(node)
        wanted |= _uses(node)
    before = [ast.unparse(node) for n, node in others if node in kept and n < main]
    after = [ast.unparse(node) for n, node in others if node in kept and n > main]
    return "\n".join([*before, blocks[main], *after])


def _binds(node: ast.stmt) -> set[str]:
    if isinstance(node, _DEFINITION):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    return _names(node, ast.Store) if isinstance(node, ast.Assign | ast.AnnAssign) else set()


def _uses(node: ast.stmt) -> set[str]:
    arguments = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
    return _names(node, ast.Load) - _names(node, ast.Store) - arguments


def _names(node: ast.stmt, use: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}
