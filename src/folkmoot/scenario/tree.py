"""What a file says and on which lines, built up within limits on nesting and aliases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from folkmoot.core.conforming import DEEPEST, TOO_DEEP, Bare

MOST_ALIASED = 10_000_000
"""Characters that aliases may add to a file, where a value counts for `_LIGHTEST` at least."""
_LIGHTEST = 20


class Misprint(Exception):
    """A fault in a file's syntax."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Table(dict[str, Any]):
    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


class Items(list[Any]):
    def __init__(self) -> None:
        self.lines: list[int] = []


def line_of(tree: Any, path: Sequence[str | int]) -> int:
    """The line of the value at `path`, or of the nearest thing around it that was written."""
    line = min(tree.lines.values(), default=1) if isinstance(tree, Table) else 1
    for step in path:
        try:
            line, tree = tree.lines[step], tree[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line


@dataclass(slots=True)
class _Node:
    value: Any
    line: int
    anchor: str | None = None
    weight: int = _LIGHTEST
    height: int = 0
    key: "_Node | None" = None
    """In a mapping, the key that is waiting for its value."""


class Builder:
    """Takes a parser's events. An alias is weighed and shared, never copied."""

    def __init__(self) -> None:
        self._root = Items()
        self._open = [_Node(self._root, 1)]
        self._anchors: dict[str, _Node] = {}
        self._aliased = 0

    @property
    def tree(self) -> Any:
        """The one document. A stray `---` makes an empty one, which does no harm."""
        root = self._root
        written = [index for index, document in enumerate(root) if document != ""]
        if len(written) > 1:
            raise Misprint(
                root.lines[written[1]],
                'a second YAML document starts here. Remove the "---" above, or split the file.',
            )
        return root[written[0]] if written else Bare()

    def begin(self, value: Table | Items, line: int, anchor: str | None = None) -> None:
        if len(self._open) > DEEPEST:
            raise Misprint(line, TOO_DEEP)
        self._open.append(_Node(value, line, anchor))

    def end(self) -> None:
        node = self._open.pop()
        if isinstance(node.value, Table):
            _merge(node.value)
        self._add(node)

    def scalar(self, text: str, line: int, anchor: str | None = None) -> None:
        self._add(_Node(text, line, anchor, max(len(text), _LIGHTEST)))

    def alias(self, anchor: str, line: int) -> None:
        if (node := self._anchors.get(anchor)) is None:
            raise Misprint(
                line,
                f"*{anchor:.40} refers to no finished &anchor above it. If the star is part of "
                "your text, put the text in quotes.",
            )
        self._aliased += node.weight
        if self._aliased > MOST_ALIASED:
            raise Misprint(
                line,
                f"aliases expand this file by more than {MOST_ALIASED // 10**6} MB, which is the "
                'limit. For many similar seats, use "count".',
            )
        if len(self._open) + node.height > DEEPEST:
            raise Misprint(line, TOO_DEEP)
        self._add(_Node(node.value, line, None, node.weight, node.height))

    def _add(self, node: _Node) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        parent = self._open[-1]
        parent.weight += node.weight
        parent.height = max(parent.height, node.height + 1)
        holder, key = parent.value, parent.key
        if isinstance(holder, Items):
            holder.append(node.value)
            holder.lines.append(node.line)
        elif key is None:
            parent.key = _checked_key(node, holder)
        else:
            holder[key.value], holder.lines[key.value], parent.key = node.value, key.line, None


def _checked_key(key: _Node, table: Table) -> _Node:
    if not isinstance(key.value, str):
        raise Misprint(key.line, "a key must be text. Put text that starts with { or [ in quotes.")
    if key.value in table:
        raise Misprint(
            key.line,
            f'duplicate key "{key.value:.60}", first given on line {table.lines[key.value]}. '
            'Remove one, or start a new list item with "- ".',
        )
    return key


def _merge(table: Table) -> None:
    if "<<" not in table:
        return
    merged, line = table.pop("<<"), table.lines.pop("<<")
    for source in merged if isinstance(merged, Items) else [merged]:
        if not isinstance(source, Table):
            raise Misprint(line, '"<<" takes a mapping or a list of them, as in <<: *name.')
        for key, value in source.items():
            if key not in table:
                table[key], table.lines[key] = value, source.lines[key]
