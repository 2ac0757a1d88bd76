"""Edits of whole statements: what they assign, where they stand, and what is returned."""

import ast
from collections.abc import Iterator
from itertools import pairwise, permutations

from grader.runner.child.slips.code import Code, Edit
from grader.runner.child.slips.expressions import OPERATORS

_BLOCKS = (ast.FunctionDef, ast.For, ast.While, ast.If)
_LAST_NAMES = 5  # that a forgotten `return` may have meant


def endings(code: Code) -> Iterator[Edit]:
    functions = code.all(ast.FunctionDef)
    if not code.trouble.returns_nothing and len(code.all(ast.Return)) >= len(functions):
        return
    raises = [each for each in code.all(ast.Raise) if "NotImplemented" in code.source(each)]
    yield from (code.put("leftover", (each, "pass")) for each in raises)
    for statement in code.all(ast.Expr):
        value = statement.value
        is_print = isinstance(value, ast.Call) and code.source(value.func) in ("print", "display")
        shown = [a for a in getattr(value, "args", []) if not isinstance(a, ast.Constant)]
        returned = ", ".join(map(code.source, shown if is_print else [value]))
        yield code.put("return", (statement, f"return {returned}"))
    counts = {1, code.trouble.parts or 1}  # a helper may return one value
    names = (each for n in counts for each in permutations(code.variables[::-1][:15], n))
    outer = [each.body[-1] for each in functions]
    for returned in [", ".join(each) for each in names if _is_likely(code, each)]:
        for last in outer:
            is_empty = isinstance(last, ast.Return | ast.Pass) or last in raises
            kept = "" if is_empty else f"{code.source(last)}\n{' ' * last.col_offset}"
            edit = code.put("return", (last, f"{kept}return {returned}"))
            yield edit._replace(line=last.end_lineno or 0)


def _is_likely(code: Code, names: tuple[str, ...]) -> bool:
    """One name may be any. Several are the last ones assigned, or stand in their order."""
    order = [code.variables.index(name) for name in names]
    return order == sorted(order) or min(order) >= len(code.variables) - _LAST_NAMES


def assignments(code: Code) -> Iterator[Edit]:
    in_loops = {id(n) for loop in code.all(ast.For, ast.While) for n in ast.walk(loop)}
    for plain in code.all(ast.Assign):
        for new in ("+=", "-=", "*=") if id(plain) in in_loops else ():
            kind = "accumulate" if new == "+=" else "operator"
            yield code.between(kind, plain.targets[-1], plain.value, "=", new)
        if isinstance(plain.value, ast.Call):  # x = x.append(y)
            yield code.put("notation", (plain, code.source(plain.value)))
    for update in code.all(ast.AugAssign):
        old = f"{OPERATORS.get(type(update.op))}="
        for new in ("+=", "=", "-=", "*=", "/="):
            yield code.between("operator", update.target, update.value, old, new)
    for statement in code.all(ast.Expr):
        match statement.value:
            case ast.Attribute() as method:
                yield code.put("bracket", (method, f"{code.source(method)}()"))
            case ast.Compare(left, [ast.Eq()], [right]):
                yield code.between("notation", left, right, "==", "=")
            case ast.BinOp() | ast.Call() | ast.Subscript() as unused:
                for name in [n.id for n in ast.walk(unused) if isinstance(n, ast.Name)]:
                    yield code.put("unused", (statement, f"{name} = {code.source(unused)}"))


def placements(code: Code) -> Iterator[Edit]:
    for block in [getattr(each, "body", []) for each in code.all(*_BLOCKS)]:
        for above, below in pairwise(block):
            inner = above
            while isinstance(inner, _BLOCKS):
                # Its last statements belong after it, or the next one belongs into it.
                for first in inner.body[1:][::-1]:
                    yield _indented(code, first, inner.end_lineno, inner.col_offset)
                yield _indented(code, below, below.end_lineno, inner.body[0].col_offset)
                inner = inner.body[-1]
            yield _moved(code, below, above, above.col_offset)
            if isinstance(below, _BLOCKS):
                yield _moved(code, above, below.body[0], below.body[0].col_offset)
        for outer in [each for each in block if isinstance(each, _BLOCKS)]:
            for first in outer.body[1:][::-1]:
                yield _indented(code, first, outer.end_lineno, outer.col_offset)
                if isinstance(first, ast.Return) and isinstance(outer, ast.If | ast.For):
                    yield _indented(code, first, first.end_lineno, code.tree.body[0].col_offset + 4)
            yield _moved(code, outer.body[0], outer, outer.col_offset)
            for earlier in block[: block.index(outer)]:
                yield _moved(code, earlier, outer.body[0], outer.body[0].col_offset)
            if isinstance(outer, ast.If) and outer.orelse:  # an `else` that belongs after the loop
                yield code.put("surplus", *((each, "pass") for each in outer.orelse))


def surplus(code: Code) -> Iterator[Edit]:
    for statement in code.all(ast.Assign, ast.AugAssign, ast.Expr, ast.Return, ast.Break):
        yield code.put("surplus", (statement, "pass"))


def _shifted(lines: list[str], old: int, new: int) -> list[str]:
    return [" " * new + line[old:] if line[:old].isspace() else line for line in lines]


def _indented(code: Code, first: ast.stmt, end: int | None, column: int) -> Edit:
    lines, span = list(code.lines), slice(first.lineno - 1, end)
    lines[span] = _shifted(lines[span], first.col_offset, column)
    return Edit("indent", first.lineno, "\n".join(lines))


def _moved(code: Code, statement: ast.stmt, before: ast.stmt, column: int) -> Edit:
    lines, span = list(code.lines), slice(statement.lineno - 1, statement.end_lineno)
    moved, target = _shifted(lines[span], statement.col_offset, column), before.lineno - 1
    del lines[span]
    target -= len(moved) * (target > span.start)
    lines[target:target] = moved
    return Edit("place", statement.lineno, "\n".join(lines))
