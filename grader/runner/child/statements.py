"""Splits a cell into top-level statements, with IPython's syntax and despite syntax errors."""

import ast
import re
from bisect import bisect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from grader.runner.child.ipython_syntax import transform_cell
from grader.runner.wire import Place

# Magics that bear on the notebook's names, as plain Python. All others do nothing.
_MAGICS = {
    r"\A(\s*)%%(?:time|capture|prun)\b.*": r"\1",
    r"^([ \t]*(?:[\w, ]+=[ \t]*)?)%time[ \t]+(?=\S)": r"\1",
    r"^%pylab\b.*": "import numpy; from pylab import *; from numpy import *",
    # A script that was handed in has taken the place of its %run. Any other fails as an import.
    r"^%run\b.*?(\w+)\.(?:i?py|ipynb)\b.*": r"from \1 import *",
}
_STARTS_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_BINDS = re.compile(r"^[ \t]*(?:(?:def|class)\s+(\w+)|(\w+)\s*=)", re.MULTILINE)


@dataclass
class Broken:
    """Lines that are no Python."""

    error: SyntaxError
    line: int
    names: list[str]
    lineno: int  # the first and the last of its lines, named as in a statement
    end_lineno: int


@cache
def split(source: str) -> list[ast.stmt | Broken]:
    with suppress(SyntaxError, ValueError):
        return list(ast.parse(source).body)
    for magic, python in _MAGICS.items():
        source = re.sub(magic, python, source, flags=re.MULTILINE)
    # IPython drops blank lines at the top, which would shift every line number.
    blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
    with suppress(SyntaxError, ValueError, RuntimeError):
        source = "\n" * blank_lines + transform_cell(source)
    return list(_salvage(source.split("\n")))


def _salvage(lines: list[str]) -> Iterator[ast.stmt | Broken]:
    """Cut out the unindented statement around each syntax error, and parse what is left."""
    starts = [
        n
        for n, line in enumerate(lines)
        if not n or (_STARTS_STATEMENT.match(line) and not lines[n - 1].startswith("@"))
    ] + [len(lines)]
    pieces: list[range | Broken] = [range(len(lines))]
    while pieces:
        if isinstance(piece := pieces.pop(), Broken):
            yield piece
            continue
        try:
            yield from ast.parse(
                "\n" * piece.start + "\n".join(lines[piece.start : piece.stop])
            ).body
        except (SyntaxError, ValueError) as raised:
            error = raised if isinstance(raised, SyntaxError) else SyntaxError(str(raised))
            line = min(max(error.lineno or 0, piece.start + 1), piece.stop)
            after = bisect(starts, line - 1)
            first, end = starts[after - 1], starts[after]
            if "indented block" in error.msg and first == line - 1 > piece.start:
                # The broken statement is the one above, whose block is missing.
                pieces += [range(first, piece.stop), range(piece.start, first)]
                continue
            bound = _BINDS.search("\n".join(lines[first:end]))
            broken = Broken(error, line, [bound[1] or bound[2]] if bound else [], first + 1, end)
            pieces += [range(end, piece.stop), broken, range(piece.start, first)]


def place_of(cell: int, statement: ast.stmt | Broken) -> Place:
    return Place(cell, statement.lineno, statement.end_lineno or 0)


def bound_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    match statement:
        case ast.Assign([ast.Name(name)]):  # the usual case, without a walk
            return [name]
        case ast.Expr(ast.Call(ast.Name("exec"))):
            return ["*"]  # it may bind any name, as `from x import *` may
    names = []
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            names.append(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.append(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
    return names


def modified_names(statement: ast.stmt) -> set[str]:
    """The names in `x.a = ...`, `x[i] = ...`, `x += ...` and in a call made for its effect."""
    changed: list[ast.AST] = []
    for node in () if runs_nothing(statement) else ast.walk(statement):
        match node:
            case ast.Expr(ast.Call(ast.Name("print" | "display"))):
                pass
            case ast.Expr(ast.Call() as target) | ast.AugAssign(target):
                changed += ast.walk(target)
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                changed += ast.walk(node)
    return {getattr(node, "id", None) or getattr(node, "attr", "") for node in changed}


def is_stub(statement: ast.stmt) -> bool:
    """Whether this defines a function whose body is still to be written."""
    match statement:
        case ast.FunctionDef(body=body):
            return all(map(_is_placeholder, body))
    return False


def _is_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
            return name == "NotImplementedError"
    return False


def runs_nothing(statement: ast.stmt) -> bool:
    """Whether this is a `def` with no expression to evaluate, which cannot hang or crash."""
    match statement:
        case ast.FunctionDef(decorator_list=[], args=ast.arguments(defaults=[], kw_defaults=[])):
            return True
    return False


def is_definition(statement: ast.stmt) -> bool:
    """Whether this only gives something a name, and so can hardly take long."""
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        return isinstance(statement.value, ast.Lambda) or not any(
            isinstance(node, ast.Call | ast.comprehension) for node in ast.walk(statement)
        )
    return isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)
