"""A piece of the student's code, and edits of it."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate, combinations
from typing import Any, NamedTuple, TypeVar

Node = TypeVar("Node", bound=ast.AST)
_NEEDS_BRACKETS = (ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.UnaryOp, ast.Lambda)


class Edit(NamedTuple):
    kind: str  # each has its sentence under [slip] in words.toml
    line: int  # within the piece, from 1
    text: str  # the whole piece afterwards


class Trouble(NamedTuple):
    """What the failing call says about where to look."""

    error: BaseException | None
    returns_nothing: bool
    parts: int  # of the right result, if that is a tuple


class Code:
    """Raises SyntaxError unless `text` is Python."""

    def __init__(self, text: str, namespace: Mapping[str, Any], trouble: Trouble) -> None:
        self.text = text
        self.namespace = namespace
        self.trouble = trouble
        self.lines = text.split("\n")
        self._data = text.encode()  # the tree counts columns in bytes
        self._starts = [0, *accumulate(len(line) + 1 for line in self._data.split(b"\n"))]
        self.tree = ast.parse(text)
        self._nodes: dict[type, list[Any]] = defaultdict(list)
        for node in ast.walk(self.tree):
            self._nodes[type(node)].append(node)

    def all(self, *kinds: type[Node]) -> list[Node]:
        return [node for kind in kinds for node in self._nodes[kind]]

    @cached_property
    def variables(self) -> list[str]:
        """Parameters and assigned names, in the order of their first appearance."""
        stored = [n for n in self.all(ast.Name) if isinstance(n.ctx, ast.Store)]
        names = [name.id for name in sorted(stored, key=lambda n: (n.lineno, n.col_offset))]
        return list(dict.fromkeys([*(each.arg for each in self.all(ast.arg)), *names]))

    def span(self, node: Any) -> tuple[int, int]:
        start = self._starts[node.lineno - 1] + node.col_offset
        return start, self._starts[node.end_lineno - 1] + node.end_col_offset

    def source(self, node: ast.AST) -> str:
        return self._data[slice(*self.span(node))].decode()

    def operand(self, node: ast.AST) -> str:
        """Its source, safe to put beside an operator."""
        return f"({self.source(node)})" if isinstance(node, _NEEDS_BRACKETS) else self.source(node)

    def put(self, kind: str, *changes: tuple[Any, str]) -> Edit:
        """Replaces nodes that do not overlap. The slip is on the line of the first."""
        data = self._data
        for (start, end), new in sorted(((self.span(n), new) for n, new in changes), reverse=True):
            data = data[:start] + new.encode() + data[end:]
        return Edit(kind, changes[0][0].lineno, data.decode())

    def between(self, kind: str, left: Any, right: Any, old: str, new: str) -> Edit:
        """Replaces the operator between two nodes."""
        start, end = self.span(left)[1], self.span(right)[0]
        gap = self._data[start:end].replace(old.encode(), new.encode(), 1)
        return Edit(kind, left.end_lineno, (self._data[:start] + gap + self._data[end:]).decode())

    def swaps(self, kind: str, nodes: list[Any]) -> Iterator[Edit]:
        for first, second in combinations(nodes, 2):
            yield self.put(kind, (first, self.source(second)), (second, self.source(first)))


def called(call: ast.Call) -> str:
    """`sum` for `sum(x)`, `np.sum(x)` and `x.sum()`."""
    return str(getattr(call.func, "id", None) or getattr(call.func, "attr", ""))
