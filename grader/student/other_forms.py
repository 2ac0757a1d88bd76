"""Recognises right numbers in another form, from the results alone."""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from grader.student.compare import as_numbers, compare, fits, same


def _one_row_off(got: Any, want: Any) -> list[Any]:
    if len(got) != len(want) - 1:
        return [got[1:], got[:-1]]
    got = got.reshape(-1, *want.shape[1:])
    return [np.concatenate([want[:1], got]), np.concatenate([got, want[-1:]])]


def _scaled(got: Any, want: Any, axis: int | None) -> list[Any]:
    return [got * want.sum(axis, keepdims=True) / got.sum(axis, keepdims=True)]


# Each takes an array and the wanted one, and gives what the array would be without that form.
UNDO: dict[str, Callable[[Any, Any], list[Any]]] = {
    "transposed": lambda got, want: [got.T],
    "column": lambda got, want: [got.reshape(want.shape)] if 1 in got.shape else [],
    "all_columns": lambda got, want: list(got.T) if got.ndim > want.ndim else [],
    "row_count": _one_row_off,
    "shifted": lambda got, want: [np.r_[got[1:], want[-1:]], np.r_[want[:1], got[:-1]]],
    "reversed": lambda got, want: [got[::-1]],
    "factor": lambda got, want: _scaled(got, want, None),
    "scaled": lambda got, want: _scaled(got, want, -1),
    "logarithms": lambda got, want: [np.exp(got), 10**got, 2**got, np.exp(-got)],
    "order": lambda got, want: [],  # of a tuple's parts
}


class Finding(NamedTuple):
    mistake: int | None  # its index
    forms: tuple[str, ...]


def recognise(
    results: Sequence[Any], rights: Sequence[Any], mistaken: Sequence[Any], forms: Sequence[str]
) -> Finding | None:
    """The simplest explanation of all results: a known mistake, a form, both, or two forms."""
    fitting = [n for n, predicted in enumerate(mistaken) if fits(results, predicted, rights)]
    if fitting or all(map(same, results, rights)):
        return Finding(fitting[0], ()) if len(fitting) == 1 else None

    def explains(names: tuple[str, ...], wanted: Sequence[Any]) -> bool:
        pairs = zip(results, wanted, strict=True)
        is_alike = all(is_in_form(got, want, names) for got, want in pairs)
        return is_alike and ("factor" not in names or _is_one_factor(results, wanted))

    for name in forms:
        if explains((name,), rights):
            return Finding(None, (name,))
    telling = [n for n, predicted in enumerate(mistaken) if is_telling(predicted)]
    both = {n: (name,) for name in forms[::-1] for n in telling if explains((name,), mistaken[n])}
    if len(both) == 1:
        return Finding(*both.popitem())
    return next(
        (Finding(None, two) for two in permutations(forms, 2) if explains(two, rights)), None
    )


def is_telling(results: Sequence[Any]) -> bool:
    """Whether these say anything about the code. An empty answer can give None, zeros and ones."""
    parts = [p for each in results for p in (each if isinstance(each, tuple) else [each])]
    return any(n is not None and not np.isin(n, (0, 1)).all() for n in map(as_numbers, parts))


def is_in_form(got: Any, want: Any, forms: Sequence[str]) -> bool:
    if isinstance(want, str):  # a mistake that raises
        return False
    if not isinstance(want, tuple):
        return any(same(each, want) for each in _undone(got, want, forms))
    if not isinstance(got, tuple | list) or len(got) != len(want):
        return False
    orders = permutations(got) if "order" in forms else [got]
    return any(all(map(is_in_form, parts, want, [forms] * len(want))) for parts in orders)


def _undone(got: Any, want: Any, forms: Sequence[str]) -> Iterator[Any]:
    yield got
    if 0 in (getattr(got, "shape", None) or ()):
        got = []
    numbers, wanted = as_numbers(got), as_numbers(want)
    if not forms or numbers is None or wanted is None or not numbers.ndim * wanted.ndim:
        return
    try:
        with np.errstate(all="ignore"):
            candidates = UNDO[forms[0]](numbers, wanted)
    except ValueError:  # the shapes do not allow it
        candidates = []
    for candidate in [numbers, *candidates]:
        yield from _undone(candidate, want, forms[1:])


def _is_one_factor(results: Sequence[Any], wanted: Sequence[Any]) -> bool:
    """A factor that differs from case to case is a part of the formula, and no slip."""
    pairs = list(zip(results, wanted, strict=True))
    if isinstance(wanted[0], tuple):
        pairs = [part for pair in pairs for part in zip(*pair, strict=True)]
    with np.errstate(all="ignore"):
        factors = [np.sum(got) / np.sum(want) for got, want in pairs if compare(got, want)]
    return bool(np.allclose(factors, factors[:1], rtol=1e-5, atol=0))
