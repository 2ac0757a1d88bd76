"""Edits of a sign or an index too many or too few, where the code is still Python."""

import ast
from collections.abc import Iterator

from grader.runner.child.slips.code import Code, Edit, called


def punctuation(code: Code) -> Iterator[Edit]:
    for part in code.all(ast.Slice):
        for bound in map(code.source, filter(None, [part.lower, part.upper])):
            for new in (bound, f":, {bound}", f"{bound}, :"):
                yield code.put("index", (part, new))
    for constant in code.all(ast.Constant):
        if isinstance(constant.value, str) and constant.value.isidentifier():
            yield code.put("notation", (constant, constant.value))
    for attribute in code.all(ast.Attribute):
        if attribute.attr in code.variables:
            yield code.between("syntax", attribute.value, _end_of(attribute), ".", ",")
    for keyword in code.all(ast.keyword):
        if keyword.arg in code.variables:
            yield code.put(
                "comparison", (keyword, f"{keyword.arg} == {code.source(keyword.value)}")
            )
    for update in code.all(ast.AugAssign):
        yield code.put("bracket", (update.value, f"[{code.source(update.value)}]"))
    for call in code.all(ast.Call):
        if called(call) in ("reverse", "sort") and isinstance(call.func, ast.Attribute):
            owner = code.source(call.func.value)
            new = f"{owner}[::-1]" if called(call) == "reverse" else f"sorted({owner})"
            yield code.put("notation", (call, new))
        for last in [
            each for each in call.args[1:][-1:] if isinstance(each, ast.Lambda | ast.Name)
        ]:
            yield code.put("notation", (last, f"key={code.source(last)}"))
    for plain in code.all(ast.Assign):
        yield from code.swaps("order", [plain.targets[0], plain.value])
        if plain.targets[1:]:
            each_its_own = (f"{code.source(t)} = {code.source(plain.value)}" for t in plain.targets)
            yield code.put("shared", (plain, "; ".join(each_its_own)))


def entries(code: Code) -> Iterator[Edit]:
    """A fixed index for a running one, and a position or a list for its entry or length."""
    items = code.all(ast.Subscript)
    indices = [node for item in items for node in ast.walk(item.slice)]
    loops = [node for loop in code.all(ast.For, ast.While) for node in ast.walk(loop)]
    running = [code.source(each.target) for each in code.all(ast.For)]
    running += [code.source(each.target) for each in code.all(ast.AugAssign)]
    running += [node.id for node in indices if isinstance(node, ast.Name)]
    for constant in [node for node in indices if isinstance(node, ast.Constant)]:
        yield from (code.put("index", (constant, new)) for new in dict.fromkeys(running))
    lists = [each.arg for each in code.all(ast.arg)] + [code.source(item.value) for item in items]
    loose = [n for n in code.all(ast.Name) if n.id in code.variables and n not in indices]
    for name in loose:
        yield code.put("count", (name, f"len({name.id})"))
        for owner in dict.fromkeys(lists) if name in loops else []:
            yield code.put("index", (name, f"{owner}[{name.id}]"))


def _end_of(node: ast.expr) -> ast.AST:
    line, column = node.end_lineno or 0, node.end_col_offset or 0
    return ast.Pass(lineno=line, col_offset=column, end_lineno=line, end_col_offset=column)
