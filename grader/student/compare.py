"""Compares a result with the right one. The notebook's self-checks carry a copy of this file."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from math import isfinite, isnan
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

TOLERANCE = 1e-6
# Differences below this share of a row's largest value are rounding: 1 - p cannot give 1e-20.
ROUNDING = 1e-12
RAISES = "<raises>"
Kind = Literal["type", "shape", "nan", "values"]


class Mismatch(NamedTuple):
    kind: Kind
    got: Any
    want: Any
    part: int | None = None
    row: int = 0  # the first that differs


def as_numbers(value: Any) -> NDArray[np.float64] | None:
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    is_numeric = array.dtype.kind in "biuf" or (
        array.dtype.kind == "O" and all(isinstance(x, Real | Decimal) for x in array.flat)
    )
    return array.astype(float, copy=False) if is_numeric else None


def compare(got: Any, want: Any, part: int | None = None) -> Mismatch | None:
    """Type first, then shape, then values. Of a tuple, `part` picks one part."""
    if want is None:
        return None if got is None else Mismatch("type", got, want)
    if isinstance(want, tuple):
        if not isinstance(got, tuple | list) or len(got) != len(want):
            return Mismatch("type", got, want)
        for index in range(len(want)) if part is None else [part]:
            if mismatch := compare(got[index], want[index]):
                return mismatch._replace(part=index)
        return None
    numbers, right = as_numbers(got), np.asarray(want, float)
    if numbers is None:
        return Mismatch("shape" if getattr(got, "shape", None) else "type", got, want)
    if numbers.shape != right.shape:
        return Mismatch("shape", numbers, want)
    # In plain Python, which is quicker than numpy on arrays this small, and can stop early.
    yours, wanted = numbers.ravel().tolist(), right.ravel().tolist()
    width = right.shape[-1] if right.ndim else 1
    for start in range(0, len(wanted), width or 1):
        row = wanted[start : start + width]
        noise = ROUNDING * max(map(abs, filter(isfinite, row)), default=0)
        for index, want_here in enumerate(row, start):
            if not _is_close(yours[index], want_here, noise):
                first = index * len(right) // right.size if right.ndim else 0
                kind: Kind = "values" if all(map(isfinite, yours)) else "nan"
                return Mismatch(kind, got, want, row=first)
    return None


def _is_close(got: float, want: float, noise: float) -> bool:
    excess = abs(got - want) - TOLERANCE * abs(want)  # NaN unless `want` is finite
    return excess <= noise or got == want or (isnan(got) and isnan(want))


def same(got: Any, want: Any) -> bool:
    return not compare(got, want)


def fits(results: Sequence[Any], mistaken: Sequence[Any], right: Sequence[Any]) -> bool:
    """Whether a mistake explains every result, at least one of them a wrong value."""
    is_telling = False
    for got, predicted, want in zip(results, mistaken, right, strict=True):
        if isinstance(predicted, str) and predicted == RAISES:
            if not compare(got, want):
                return False
        elif compare(got, predicted):
            return False
        else:
            is_telling = is_telling or bool(compare(got, want))
    return is_telling


def explain(
    mismatch: Mismatch, parts: Sequence[str], words: Mapping[str, Mapping[str, str]]
) -> str:
    """One sentence on what came back and what was wanted."""
    got, want = mismatch.got, mismatch.want
    if isinstance(want, tuple):
        wanted = words["wanted"]["tuple"].format(size=len(want))
    elif np.ndim(want):
        wanted = words["wanted"]["array"].format(size=np.shape(want))
    else:
        wanted = words["wanted"]["truth" if isinstance(want, bool | np.bool_) else "number"]
    kind: str = "value" if mismatch.kind == "values" and not np.ndim(want) else mismatch.kind
    if mismatch.kind == "shape":
        came = str(got.shape)
    elif isinstance(got, tuple | list) and isinstance(want, tuple):
        came, kind = str(len(got)), "count"
    else:
        came = "None" if got is None else f"<{getattr(got, 'type_name', type(got).__name__)}>"
    what = words["mismatch"]["whole"]
    if mismatch.part is not None and parts:
        what = words["mismatch"]["part"].format(name=parts[mismatch.part])
    return words["mismatch"][kind].format(what=what, got=came, wanted=wanted)


def as_call(function: str, names: Iterable[str], args: Sequence[Any]) -> str:
    """Code that runs as pasted, and changes no name in the notebook."""
    lines = [
        f"np.array({arg.tolist()})"
        if isinstance(arg, np.ndarray)
        else repr(np.asarray(arg).tolist())
        for arg in args
    ]
    given = "".join(f"    {line},  # {name}\n" for line, name in zip(lines, names, strict=False))
    return f"{function}(\n{given})"
