"""Attacks the checks: every small change to a reference function that changes a result must cost.

`pytest -s tests/test_mutants.py` prints the counts.
"""

import ast
import copy
import warnings

import numpy as np
import pytest
from classroom import ANSWERS, ITEMS, LAB, answering, mark_notebooks

OPERATORS = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.MatMult, ast.Pow]
METHODS = {
    "sum": ["mean", "max", "prod", "min"],
    "ones": ["zeros"],
    "argmax": ["argmin", "max"],
    "abs": ["negative", "positive", "square"],
    "allclose": ["isclose"],
}


def variations(node, names):
    def code(text):
        return ast.parse(text.format(ast.unparse(node)), mode="eval").body

    match node:
        case ast.BinOp(left, op, right):
            yield from (ast.BinOp(left, new(), right) for new in OPERATORS if type(op) is not new)
            yield from (left, right, ast.BinOp(right, op, left))
        case ast.Constant(int(value)):
            yield from map(ast.Constant, {value + 1, value - 1, 0, 1e-8} - {value})
        case ast.Constant(float(value)):
            yield from map(ast.Constant, [0, 0.02, 0.5, value * 10])
        case ast.Name(name, ast.Load()) if name in names:
            yield from (ast.Name(other, ast.Load()) for other in names if other != name)
            yield from map(code, ["{}.T", "{}[::-1]", "{} + 1", "{} - 1", "-{}", "{} * 1.0001"])
        case ast.Attribute(value, method):
            yield from (ast.Attribute(value, new, ast.Load()) for new in METHODS.get(method, []))
        case ast.Tuple([first, *rest], ast.Load()):
            yield ast.Tuple([*rest, first], ast.Load())
        case ast.Call(function, args, [_, *_] as keywords):
            yield from (
                ast.Call(function, args, [k for k in keywords if k is not x]) for x in keywords
            )


def mutants(source):
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    names = {node.arg for node in nodes if isinstance(node, ast.arg)}
    names |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    names |= {"STORMY", "CALM"} if "STORMY" in source else set()
    for node in nodes:
        for variation in variations(node, sorted(names)):
            yield ast.unparse(copy.deepcopy(tree, {id(node): variation}))


def inputs(item):
    """Drawn apart from the checks' own cases."""
    rng, ref = np.random.default_rng(1), LAB.master.reference
    for _ in range(60):
        n, m, days = rng.integers(2, 5), rng.integers(2, 5), rng.choice([1, 2, 3, 6, 40])
        pi, A, B = rng.dirichlet([1] * n), rng.dirichlet([1] * n, n), rng.dirichlet([1] * m, n)
        obs = rng.integers(0, m, days)
        alpha, beta = ref.forward(pi, A, B, obs), ref.backward(A, B, obs)
        if item == "sum_check":
            beta[rng.integers(days)] *= rng.choice([1, 0.98, 1.02])
        arguments = {"backward_step": (A, B, beta[0], int(obs[0])), "backward": (A, B, obs)}
        yield arguments.get(item, (alpha, beta))


def same(got, want):
    if isinstance(want, tuple):
        return all(same(*pair) for pair in zip(got, want, strict=True))
    if isinstance(want, bool | int):
        return np.ndim(got) == 0 and got == want
    return np.shape(got) == want.shape and np.allclose(got, want, rtol=1e-5, atol=0)


def changes_a_result(item, source, cases):
    namespace = dict(vars(LAB.master.reference))
    exec(source, namespace)
    try:
        with warnings.catch_warnings(action="ignore"):
            return not all(same(namespace[item](*copy.deepcopy(a)), want) for a, want in cases)
    except Exception:
        return True


@pytest.mark.slow
def test_every_mutant_that_changes_a_result_loses_points():
    sources, differs = {}, {}
    for item in ITEMS[:5]:
        cases = [(args, getattr(LAB.master.reference, item)(*args)) for args in inputs(item)]
        for n, source in enumerate(sorted(set(mutants(ANSWERS[item])))):
            sources[f"{item}-{n}"] = source
            differs[f"{item}-{n}"] = changes_a_result(item, source, cases)
    results = mark_notebooks({k: answering(**{k.split("-")[0]: v}) for k, v in sources.items()})
    lost = {name: result.total < 100 for name, result in results.items()}
    killed = sum(lost[name] for name in sources if differs[name])
    print(f"\n{len(sources)} mutants, {sum(differs.values())} change a result, {killed} killed")
    assert sum(differs.values()) > 300
    assert [sources[name].split('"""')[-1] for name in sources if lost[name] != differs[name]] == []
