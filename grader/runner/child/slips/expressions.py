"""Edits within an expression. None of them adds a factor or a term."""

import ast
from collections.abc import Iterator
from itertools import permutations

from grader.runner.child.slips.code import Code, Edit, called

OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
OPERATORS |= {ast.MatMult: "@", ast.FloorDiv: "//", ast.Pow: "**", ast.Mod: "%", ast.BitXor: "^"}
_COMPARISONS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_COMPARISONS |= {ast.Eq: "==", ast.NotEq: "!=", ast.Is: "is"}
_REDUCTIONS = ("sum", "max", "min", "mean", "prod", "flip")
_TABLES = ("ones", "zeros", "empty", "full", "array", "ones_like", "zeros_like")


def orders(code: Code) -> Iterator[Edit]:
    for attribute in code.all(ast.Attribute):
        if attribute.attr == "T":
            yield code.put("transposed", (attribute, code.operand(attribute.value)))
    for group in code.all(ast.Tuple, ast.List):
        yield from code.swaps("order", group.elts[:4])  # type: ignore[attr-defined]
    for item in code.all(ast.Subscript):
        if isinstance(item.value, ast.Subscript):
            yield from code.swaps("order", [item.value.slice, item.slice])
    for product in code.all(ast.BinOp):
        joins_lists = ast.List in (type(product.left), type(product.right))
        if joins_lists or not isinstance(product.op, ast.Add | ast.Mult):
            left, right = code.operand(product.left), code.operand(product.right)
            yield code.put("order", (product, f"{right} {OPERATORS.get(type(product.op))} {left}"))


def arguments(code: Code) -> Iterator[Edit]:
    for call in code.all(ast.Call):
        yield from code.swaps("order", call.args[:5])
        match call:
            case ast.Call(ast.Attribute(owner, "dot"), [other]):
                yield from code.swaps("order", [owner, other])
            case ast.Call(args=[ast.Constant(str(axes)) as first, *_]) if called(call) == "einsum":
                for n, old in enumerate(axes):
                    for new in sorted(set(filter(str.isalpha, axes))) if old.isalpha() else []:
                        yield code.put("axis", (first, repr(axes[:n] + new + axes[n + 1 :])))
                        yield code.put("axis", (first, repr(axes + new)))
                    swapped = axes[:n] + axes[n : n + 2][::-1] + axes[n + 2 :]
                    yield code.put("order", (first, repr(swapped)))
    for function in code.all(ast.FunctionDef):
        yield from code.swaps("order", function.args.args[:5])


def numbers(code: Code) -> Iterator[Edit]:
    axes = {id(keyword.value) for keyword in code.all(ast.keyword) if keyword.arg == "axis"}
    for constant in code.all(ast.Constant):
        match constant.value:
            case bool(truth):
                yield code.put("value", (constant, str(not truth)))
            case int(n):
                kind = "axis" if id(constant) in axes else "number"
                yield from (code.put(kind, (constant, str(new))) for new in (n + 1, n - 1))
                yield code.put("integer", (constant, f"{n}.0"))
            case float(x) if x in (0, 1):
                yield code.put("value", (constant, str(1 - x)))
            case float(x):
                yield code.put("value", (constant, f"{1 / x:g}"))  # 1e9 for 1e-9


def off_by_one(code: Code) -> Iterator[Edit]:
    places: list[ast.expr | None] = []
    for item in code.all(ast.Subscript):
        places += item.slice.elts if isinstance(item.slice, ast.Tuple) else [item.slice]
    for call in code.all(ast.Call):
        places += call.args if called(call) == "range" else []
        places += [call] if called(call) in ("len", "argmax", "index") else []
    places += [bound for part in code.all(ast.Slice) for bound in (part.lower, part.upper)]
    places += [each.value for each in code.all(ast.Assign) if isinstance(each.value, ast.Name)]
    places += [each for group in code.all(ast.Tuple) for each in group.elts]
    for part in code.all(ast.Slice):
        bounds = [code.source(each) if each else "" for each in (part.lower, part.upper, part.step)]
        for n, new in [(0, "1"), (0, "-2"), (1, "0"), (1, "-1"), (2, "-1")]:
            if any(bounds) and not bounds[n]:
                yield code.put("number", (part, ":".join([*bounds[:n], new, *bounds[n + 1 :]])))
    for place in places:
        if isinstance(place, ast.Name | ast.Call | ast.Subscript):
            for step in ("+ 1", "- 1"):
                yield code.put("number", (place, f"{code.source(place)} {step}"))


def operators(code: Code) -> Iterator[Edit]:
    for node in code.all(ast.BinOp):
        for new in ["*", "@", "+", "-", "/", "**"] if type(node.op) in OPERATORS else []:
            yield code.between("operator", node.left, node.right, OPERATORS[type(node.op)], new)
    for test in code.all(ast.Compare):
        old = _COMPARISONS.get(type(test.ops[0]), "")
        for new in ["<", "<=", ">", ">=", "==", "!="] if old else []:
            yield code.between("comparison", test.left, test.comparators[0], old, new)
    for both in code.all(ast.BoolOp):
        old, new = ("and", "or") if isinstance(both.op, ast.And) else ("or", "and")
        yield code.between("operator", both.values[0], both.values[1], old, new)
    for sign in code.all(ast.UnaryOp):
        yield code.put("operator", (sign, code.source(sign.operand)))
    for constant in code.all(ast.Constant):
        if type(constant.value) is int and constant.value:
            yield code.put("operator", (constant, f"-{constant.value}"))
    for branch in code.all(ast.If):
        yield code.put("comparison", (branch.test, f"not {code.operand(branch.test)}"))


def surplus(code: Code) -> Iterator[Edit]:
    for node in code.all(ast.BinOp):
        for kept, other in permutations([node.left, node.right]):
            is_step = isinstance(other, ast.Constant) and isinstance(node.op, ast.Add | ast.Sub)
            yield code.put("number" if is_step else "surplus", (node, code.source(kept)))
    for item in code.all(ast.Subscript):
        yield code.put("surplus", (item, code.operand(item.value)))
        for index in item.slice.elts if isinstance(item.slice, ast.Tuple) else []:
            yield code.put("index", (item.slice, code.source(index)))
    for call in code.all(ast.Call):
        inner = call.args[:1] + ([call.func.value] if isinstance(call.func, ast.Attribute) else [])
        yield from (code.put("surplus", (call, code.operand(each))) for each in inner)
        given = [*call.args, *call.keywords]
        for left_out in given:
            rest = ", ".join(code.source(each) for each in given if each is not left_out)
            kind = "integer" if getattr(left_out, "arg", "") == "dtype" else "surplus"
            yield code.put(kind, (call, f"{code.source(call.func)}({rest})"))
    for group in code.all(ast.List, ast.Set):
        parts = ", ".join(map(code.source, group.elts))  # type: ignore[attr-defined]
        yield code.put("bracket", (group, f"({parts})"))


def omissions(code: Code) -> Iterator[Edit]:
    """Of an axis, a type or a direction."""
    for call in code.all(ast.Call):
        name, start = called(call), code.source(call)[:-1]
        start += "" if start.endswith("(") else ", "
        if name in _REDUCTIONS:
            for option in ("axis=1", "axis=0", "keepdims=True"):
                yield code.put("axis", (call, f"{start}{option})"))
                yield code.put("axis", (call, f"np.{start}{option})"))  # from the built-in
        if name in _TABLES:
            yield code.put("integer", (call, f"{start}dtype=float)"))
        if name == "range":
            yield code.put("direction", (call, f"reversed({code.source(call)})"))
            yield code.put("direction", (call, f"{start}-1)"))
        if name == "range" and len(call.args) == 2 and isinstance(call.args[1], ast.UnaryOp):
            yield code.put("number", (call.args[1], "-1, -1"))
    for product in code.all(ast.BinOp):
        for side in (product.left, product.right):
            yield code.put("transposed", (side, f"{code.operand(side)}.T"))
            yield code.put("axis", (side, f"{code.operand(side)}[:, None]"))


def reversals(code: Code) -> Iterator[Edit]:
    for result in [each.value for each in code.all(ast.Return) if each.value]:
        for part in [result, *getattr(result, "args", [])[:1]]:
            yield code.put("direction", (part, f"{code.operand(part)}[::-1]"))


def notation(code: Code) -> Iterator[Edit]:
    """Right in the head, but not written as Python wants it."""
    for call in code.all(ast.Call):
        function, given = code.source(call.func), ", ".join(map(code.source, call.args))
        yield code.put("bracket", (call, f"{function}[{given}]" if given else function))
        if call.args[1:]:
            yield code.put("bracket", (call, f"{function}(({given}))"))
        if called(call) in ("range", "len") and len(call.args) == 1:
            for new in (f"len({given})", f"{given}[0]"):
                yield code.put("count", (call.args[0], new))
        if called(call) in ("reversed", "map", "zip"):
            yield code.put("notation", (call, f"list({code.source(call)})"))
        if isinstance(call.func, ast.Name) and call.func.id in code.namespace:  # gives a tuple
            yield code.put("index", (call, f"{code.source(call)}[0]"))
        if called(call) == "isclose":
            yield code.put("function", (call, f"np.all({code.source(call)})"))
    for item in code.all(ast.Subscript):
        owner, index = code.operand(item.value), code.source(item.slice)
        yield code.put("bracket", (item, f"{owner}({index})"))
        yield code.put("index", (item.slice, f":, {index}"))
        if isinstance(item.value, ast.Subscript):
            yield code.put("index", (item, f"{code.source(item.value)[:-1]}, {index}]"))
        if isinstance(item.slice, ast.Tuple):
            yield code.put("index", (item.slice, "][".join(map(code.source, item.slice.elts))))
    for attribute in code.all(ast.Attribute):
        for ending in ("()", "[0]", "[1]") if attribute.attr == "shape" else ("()",):
            yield code.put("bracket", (attribute, code.source(attribute) + ending))
    for loop in code.all(ast.For, ast.comprehension):
        over = loop.iter  # type: ignore[attr-defined]
        for new in ("range({})", "range(len({}))", "enumerate({})", "reversed({})", "zip{}"):
            yield code.put("count", (over, new.format(code.source(over))))
    for node in code.all(ast.BinOp):
        if isinstance(node.left, ast.List) and isinstance(node.op, ast.Mult):  # one row, many times
            row, count = code.source(node.left)[1:-1], code.source(node.right)
            yield code.put("shared", (node, f"[{row} for _ in range({count})]"))
    for test in code.all(ast.Compare):
        yield code.put("notation", (test, f"np.all({code.source(test)})"))
    for result in code.all(ast.Assign):
        if isinstance(result.value, ast.Name | ast.Subscript):
            yield code.put("shared", (result.value, f"{code.source(result.value)}.copy()"))


def groupings(code: Code) -> Iterator[Edit]:
    for node in code.all(ast.BinOp):
        sign, left, right = OPERATORS.get(type(node.op)), node.left, node.right
        if isinstance(left, ast.BinOp):
            x, y, z = map(code.operand, (left.left, left.right, right))
            yield code.put(
                "grouping", (node, f"{x} {OPERATORS.get(type(left.op))} ({y} {sign} {z})")
            )
            yield code.put(
                "grouping", (node, f"({x} {sign} {z}) {OPERATORS.get(type(left.op))} {y}")
            )
        if isinstance(right, ast.BinOp):
            x, y, z = map(code.operand, (left, right.left, right.right))
            inner = OPERATORS.get(type(right.op))
            yield code.put("grouping", (node, f"({x} {sign} {y}) {inner} {z}"))
            yield code.put("grouping", (node, f"{y} {inner} ({x} {sign} {z})"))
        for call, rest in permutations([left, right]):
            if isinstance(call, ast.Call) and call.args:  # abs(x) - y for abs(x - y)
                parts = [code.operand(call.args[0]), code.operand(rest)][
                    :: 1 if call is left else -1
                ]
                inside = code.source(call).replace(
                    code.source(call.args[0]), f" {sign} ".join(parts)
                )
                yield code.put("grouping", (node, inside))
        match right:
            case ast.Call(ast.Attribute(owner)) | ast.Subscript(owner):  # x * y.sum()
                ending = code.source(right).removeprefix(code.source(owner))
                both = f"({code.operand(left)} {sign} {code.source(owner)})"
                yield code.put("grouping", (node, both + ending))
                if isinstance(left, ast.BinOp):  # x / y * z.sum()
                    last = f"({code.operand(left.right)} {sign} {code.source(owner)}){ending}"
                    first = f"{code.operand(left.left)} {OPERATORS.get(type(left.op))}"
                    yield code.put("grouping", (node, f"{first} {last}"))
    for outer in code.all(ast.Call, ast.Subscript):
        match outer:  # x[t + 1] and x[t] + 1, either way
            case (
                ast.Call(args=[ast.BinOp() as inner_sum])
                | ast.Subscript(slice=ast.BinOp() as inner_sum)
            ):
                start = code.source(outer).replace(
                    code.source(inner_sum), code.source(inner_sum.left)
                )
                rest_text = f"{OPERATORS.get(type(inner_sum.op))} {code.operand(inner_sum.right)}"
                yield code.put("grouping", (outer, f"({start} {rest_text})"))
    for node in code.all(ast.BinOp):
        if isinstance(node.left, ast.Subscript):
            moved = f" {OPERATORS.get(type(node.op))} {code.operand(node.right)}]"
            yield code.put("grouping", (node, code.source(node.left)[:-1] + moved))


def indices(code: Code) -> Iterator[Edit]:
    """A whole list where one entry was meant, or a position where its entry was."""
    items = code.all(ast.Subscript)
    indexed = {id(item.value) for item in items}
    used = dict.fromkeys(code.source(item.slice) for item in items)
    used |= {code.source(loop.target): None for loop in code.all(ast.For)}
    used |= {f"{index} + 1": None for index in used if index.isidentifier()}
    names = [name for name in code.all(ast.Name) if name.id in code.variables]
    for name in [name for name in names if id(name) not in indexed]:
        for index in used:
            yield code.put("index", (name, f"{name.id}[{index}]"))
    for call in code.all(ast.Call):
        for argument in call.args if called(call) != "range" else []:
            for parameter in code.all(ast.arg) if code.source(argument) in used else []:
                yield code.put("index", (argument, f"{parameter.arg}[{code.source(argument)}]"))
