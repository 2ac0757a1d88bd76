"""Edits that put one name for another."""

import ast
import builtins
import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import product

from grader.runner.child.slips.code import Code, Edit, called

_KINDRED = [
    "ones zeros empty",
    "ones_like zeros_like empty_like",
    "ones_like ones",
    "zeros_like zeros",
    "sum mean prod cumsum max average len",
    "max min argmax argmin",
    "amax argmax argsort",
    "maximum max",
    "all any",
    "allclose isclose",
    "dot multiply outer matmul",
    "append extend",
    "shape size",
    "int float",
    "range enumerate",
    "reversed sorted",
    "flip fliplr flipud",
    "vstack hstack concatenate array",
]
_KEYWORDS = ["axis", "dtype", "keepdims", "rtol", "atol", "rel_tol", "abs_tol", "key"]


def misspellings(code: Code) -> Iterator[Edit]:
    error, names = code.trouble.error, code.all(ast.Name)
    known = [*code.variables, *code.namespace, *vars(builtins)]
    if isinstance(error, NameError):
        for unknown in sorted({name.id for name in names} - set(known)):
            close = [name for name in known if name.lower() == unknown.lower()]
            close += get_close_matches(unknown, known) + code.variables
            modules = [k for k, v in code.namespace.items() if type(v) is type(ast)]
            close += [f"{k}.{unknown}" for k in modules if hasattr(code.namespace[k], unknown)]
            for new in close + modules:
                yield code.put("misspelt", *((name, new) for name in names if name.id == unknown))
    if isinstance(error, AttributeError) and error.name:
        others = [name for name in dir(error.obj) if name.lower() == error.name.lower()]
        wrong = [node for node in code.all(ast.Attribute) if node.attr == error.name][:1]
        for new in others + get_close_matches(error.name, dir(error.obj), 5):
            for node in wrong:
                yield Edit("misspelt", node.lineno, code.text.replace(f".{node.attr}", f".{new}"))
    for keyword in code.all(ast.keyword) if isinstance(error, TypeError) else []:
        for new in get_close_matches(keyword.arg or "", _KEYWORDS, 2, 0.4):
            yield code.put("misspelt", (keyword, f"{new}={code.source(keyword.value)}"))


def arguments(code: Code) -> Iterator[Edit]:
    """An argument that Python itself has missed."""
    missed = re.match(r"(\w+)\(\) missing 1 required", str(code.trouble.error))
    for call in [call for call in code.all(ast.Call) if missed and called(call) == missed[1]]:
        given = [code.source(each) for each in call.args]
        for n, new in product(range(len(given), -1, -1), code.variables):
            complete = ", ".join([*given[:n], new, *given[n:]])
            yield code.put("argument", (call, f"{code.source(call.func)}({complete})"))


def kindred_functions(code: Code) -> Iterator[Edit]:
    def kin(name: str) -> list[str]:
        return [new for group in map(str.split, _KINDRED) if name in group for new in group]

    for attribute in code.all(ast.Attribute):
        for new in kin(attribute.attr):
            yield code.put("function", (attribute, f"{code.operand(attribute.value)}.{new}"))
    for name in code.all(ast.Name):
        for new in kin(name.id) if name.id not in code.variables else []:
            yield code.put("function", (name, new if hasattr(builtins, new) else f"np.{new}"))
    for call in code.all(ast.Call):
        if called(call) == "append" and len(call.args) == 1:
            owner = code.source(call.func).removesuffix("append")
            yield code.put("direction", (call, f"{owner}insert(0, {code.source(call.args[0])})"))
        if called(call) == "insert" and len(call.args) == 2:
            owner = code.source(call.func).removesuffix("insert")
            yield code.put("direction", (call, f"{owner}append({code.source(call.args[1])})"))


def constants(code: Code) -> Iterator[Edit]:
    """One named number of the notebook's for another."""
    numbers = [k for k, value in code.namespace.items() if k.isupper() and type(value) is int]
    for name in code.all(ast.Name):
        for new in numbers if name.id in numbers else []:
            yield code.put("name", (name, new))


def variables(code: Code) -> Iterator[Edit]:
    """Names that the code never reads are tried first, as one of them was probably meant."""
    names, functions = code.all(ast.Name), {id(call.func) for call in code.all(ast.Call)}
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    counters = {
        name.id
        for loop in code.all(ast.For, ast.comprehension)
        for name in ast.walk(loop.target)  # type: ignore[attr-defined]
        if isinstance(name, ast.Name)
    }
    pairs = [
        (name, new)
        for name in names
        if id(name) not in functions and type(code.namespace.get(name.id)) is not type(ast)
        for new in code.variables
    ]
    pairs.sort(key=lambda p: (p[1] in read, (p[0].id in counters) != (p[1] in counters)))
    for name, new in pairs:
        yield code.put("name", (name, new))
    own = [k for k, v in code.namespace.items() if getattr(v, "__module__", "") == "__main__"]
    for name in names:
        for new in own if id(name) in functions and name.id in own else []:
            yield code.put("function", (name, new))
