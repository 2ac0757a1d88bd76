"""Sorts one item's answers into groups that a tutor can judge at once."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from grader.common.digest import digest
from grader.records.results import ItemResult, Result


@dataclass(frozen=True)
class Group:
    key: str
    item: ItemResult  # the first student's
    results: list[Result]


def like_answers(results: Iterable[Result], index: int, is_text: bool) -> list[Group]:
    """Those still to be marked come first, then those that lose points; the largest first."""
    groups = defaultdict(list)
    for result in results:
        if result.items and not result.same_as:
            item = result.items[index]
            form = " ".join(item.answer.split()) if is_text else item.mistake or code_shape(item)
            outcome = tuple(item.checks.values()), item.points, item.override, item.is_pending
            groups[form, outcome].append(result)
    found = [Group(digest(key), own[0].items[index], own) for key, own in groups.items()]
    return sorted(
        found,
        key=lambda g: (not g.item.is_pending, g.item.points >= g.item.out_of, -len(g.results)),
    )


def code_shape(item: ItemResult) -> str:
    """The same for code that differs only in names, comments and layout."""
    return _shape(f"{item.helpers}\n{item.answer}")


@lru_cache(maxsize=50_000)
def _shape(code: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
        nodes = list(ast.walk(tree))
        # A concept item's names are its answer, so only those within functions are free.
        names = _own_names(nodes) if "def " in code else {}
        for node in nodes:
            if isinstance(node, ast.FunctionDef) and ast.get_docstring(node, clean=False):
                del node.body[0]
            for field in ("id", "arg", "name"):
                if (name := getattr(node, field, None)) in names and not isinstance(
                    node, ast.keyword
                ):
                    setattr(node, field, names[name])
        return ast.unparse(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return code.strip()


def _own_names(nodes: list[ast.AST]) -> dict[str, str]:
    """A number for each name that the code itself binds."""
    names: dict[str, str] = {}
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name):
                names.setdefault(name, f"_{len(names)}")
    return names
