"""How an edition's questions are drawn from pools.toml."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

TERMS = ["alpha", "beta", "gamma", "filtered", "likelihood"]
# Editions that are not drawn. A hand-out that names no edition is the first of them.
FIXED = {
    "0.1.0": {
        "statements": [f"first_{letter}" for letter in "abcd"],
        "descriptions": [f"first_{letter}" for letter in "abcdefg"],
        "scenario": ["first"],
        "reasons": [f"first_{letter}" for letter in "abcd"],
        "target": ["any_day"],
    }
}


def draw(
    pools: Mapping[str, Sequence[Any]], shuffled: Callable[[Sequence[Any]], list[Any]]
) -> dict[str, list[Any]]:
    """The pools come shuffled, and without retired entries."""
    statements: list[Any] = []
    for is_true in (True, True, False, False):  # each on another learning goal
        goals = {each.goal for each in statements}
        statements.append(
            next(s for s in pools["statements"] if s.is_true == is_true and s.goal not in goals)
        )
    descriptions = [next(d for d in pools["descriptions"] if d.term == term) for term in TERMS]
    descriptions += [each for each in pools["descriptions"] if not each.term][:2]
    scenario = pools["scenario"][0]
    return {
        "statements": shuffled(statements),
        "descriptions": shuffled(descriptions),
        "scenario": [scenario],
        "reasons": [each for each in pools["reasons"] if each.scenario == scenario.id],
        "target": [pools["target"][0]],
    }
