"""Splits a cell into top-level statements, with IPython's syntax and despite syntax errors."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from IPython.core.inputtransformer2 import TransformerManager

# These magics run their body as Python. Any other cell magic holds another language.
_PYTHON_CELL_MAGIC = re.compile(r"\A(\s*)%%(?:time|timeit|capture|prun)\b.*")
_PYTHON_LINE_MAGIC = re.compile(r"^([ \t]*)%time[ \t]+(?=\S)", re.MULTILINE)
_STARTS_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_BINDS = re.compile(r"^[ \t]*(?:(?:def|class)\s+(\w+)|(\w+)\s*=)", re.MULTILINE)
_LONGEST_RUN = 200  # of unindented lines within one statement, such as a long string
_ipython = TransformerManager()


@dataclass
class Broken:
    """Lines that are no Python."""

    error: SyntaxError
    line: int
    names: list[str]


def split(source: str) -> Iterator[ast.stmt | Broken]:
    if magic := _PYTHON_CELL_MAGIC.match(source):
        source = magic[1] + source[magic.end() :]
    try:
        yield from _parse(source)
    except SyntaxError:
        yield from _salvage(source.split("\n"))


def _parse(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except (SyntaxError, ValueError):
        source = _PYTHON_LINE_MAGIC.sub(r"\1", source)
    # IPython drops blank lines at the top, which would shift every line number.
    blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
    try:
        return ast.parse("\n" * blank_lines + _ipython.transform_cell(source)).body
    except (ValueError, RuntimeError) as error:
        raise SyntaxError(str(error)) from error


def _salvage(lines: list[str]) -> Iterator[ast.stmt | Broken]:
    """From each unindented line, take the shortest run of lines that parses."""
    ends = [n for n, line in enumerate(lines) if n and _STARTS_STATEMENT.match(line)]
    ends.append(len(lines))
    start = 0
    while start < len(lines):
        candidates = [end for end in ends if end > start][:_LONGEST_RUN]
        errors = []
        for end in candidates:
            try:
                statements = _parse("\n" * start + "\n".join(lines[start:end]))
            except SyntaxError as error:
                errors.append(error)
                if error.lineno and start < error.lineno < candidates[0] and _is_final(error):
                    break
            else:
                yield from statements
                errors.clear()
                break
        if errors:
            end = candidates[0]
            bound = _BINDS.search("\n".join(lines[start:end]))
            line = min(errors[0].lineno or start + 1, end)
            yield Broken(errors[0], line, [bound[1] or bound[2]] if bound else [])
        start = end


def _is_final(error: SyntaxError) -> bool:
    """Whether more lines cannot mend it, as they can an open bracket or string."""
    return not re.search("never closed|triple-quoted|EOF", error.msg)


def bound_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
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
