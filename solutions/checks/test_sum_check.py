"""The sum of alpha times beta, and whether it is the same on every day."""

import math
from itertools import chain, repeat

import numpy as np

from grader.checks import About, Student, Text, after, cases, expect
from solutions.checks import models
from solutions.checks.models import Case, Public

ABOUT = About(
    revisit=Text(
        "warum die Summe an jedem Tag dieselbe ist, und wie man winzige Zahlen relativ vergleicht.",
        "why the sum is the same on every day, and how to compare tiny numbers relatively.",
    ),
    builds_on=["smoothed_stormy"],
    needs=["backward"],
    parts=["totals", "consistent"],
    row=models.DAY,
    other_forms=["order", "column", "row_count", "factor", "logarithms"],
)


class Tables:
    """Alpha and beta with rounding errors of a known size, and some days off by a factor."""

    def __init__(self, case: Case, off: dict[int, float] | None = None, noise: float = 8e-15):
        totals = np.array(list(map(math.fsum, case.alpha * case.beta)))
        factors = totals[0] / totals * (1 + noise * (np.arange(len(totals)) % 2))
        self.alpha, self.beta = case.alpha, case.beta * factors[:, None]
        for day, factor in (off or {}).items():
            self.beta[day] *= factor
        self.result = np.vecdot(self.alpha, self.beta), not off


def spoilt(public: Public, *corruptions: list[dict[int, float]]) -> Public:
    """Each case as it is, and with each of the corruptions in its own list."""
    tables = {}
    for (about, case), own in zip(public.items(), chain(corruptions, repeat([])), strict=False):
        tables[about] = Tables(case)
        for off in own:
            days = ", ".join(f"beta[{day}] *= {factor}" for day, factor in off.items())
            tables[Text(f"{about.de} mit {days}", f"{about.en} with {days}")] = Tables(case, off)
    return tables


FIVE, EIGHT, TWO = models.ORDINARY
EXACT = Case([0.5, 0.5], [[0.75, 0.25], [0.5, 0.5]], [[0.5, 0.5], [0.25, 0.75]], [0, 1, 1])
ORDINARY = [
    *(Tables(FIVE), Tables(FIVE, {2: 1.015}), Tables(FIVE, {0: 0.985}), Tables(EXACT, noise=0)),
    *(Tables(EIGHT), Tables(TWO, {-1: 1.015}), Tables(FIVE, {-1: 0.9})),
    Tables(FIVE, {1: 1.05, 3: 0.95}),  # the errors cancel in the mean
]
GENERAL = [
    *map(Tables, models.MORE_STATES + models.ONE_DAY + models.ZEROS),
    Tables(models.MORE_STATES[0], {3: 1.05}),
]
TINY = [
    Tables(models.RARE[0], {4: 0.985}),
    Tables(models.LONG[0]),
    Tables(models.LONG[0], {97: 2}),
]
PUBLIC = spoilt(
    models.PUBLIC_ORDINARY,
    [{1: 1.015}, {-1: 0.985}],
    [{0: 0.985}, {1: 1.05, 3: 0.95}],
    [{-1: 1.015}],
    [{6: 0.985}],
) | {
    Text("Tabellen ohne Rundungsfehler", "tables without rounding errors"): Tables(
        Case([0.5, 0.5], [[0.5, 0.5], [0.25, 0.75]], [[0.75, 0.25], [0.5, 0.5]], [1, 1]), noise=0
    )
}
PUBLIC_GENERAL = spoilt(
    models.PUBLIC_MORE_STATES | models.PUBLIC_ONE_DAY | models.PUBLIC_ZEROS, [{2: 1.05}]
)
PUBLIC_TINY = spoilt(models.PUBLIC_TINY, [{4: 0.985}])


@cases(ORDINARY, PUBLIC)
def test_totals(student: Student, case: Tables) -> None:
    """totals is right for models with two states.

    totals stimmt für Modelle mit zwei Zuständen.
    """
    expect(student.sum_check(case.alpha, case.beta), case.result, part=0)


@after("totals")
@cases(GENERAL + TINY, PUBLIC_GENERAL | PUBLIC_TINY)
def test_totals_in_general(student: Student, case: Tables) -> None:
    """totals is right for any size of table, with zeros and tiny values too.

    totals stimmt für jede Tabellengröße, auch mit Nullen und winzigen Werten.
    """
    expect(student.sum_check(case.alpha, case.beta), case.result, part=0)


@cases(ORDINARY, PUBLIC)
def test_verdict(student: Student, case: Tables) -> None:
    """consistent tells sound tables from corrupted ones.

    consistent unterscheidet richtige von verfälschten Tabellen.
    """
    expect(student.sum_check(case.alpha, case.beta), case.result, part=1)


@after("verdict")
@cases(GENERAL, PUBLIC_GENERAL)
def test_verdict_in_general(student: Student, case: Tables) -> None:
    """consistent is right for any size of table, with zeros too.

    consistent stimmt für jede Tabellengröße, auch mit Nullen.
    """
    expect(student.sum_check(case.alpha, case.beta), case.result, part=1)


@after("verdict")
@cases(TINY, PUBLIC_TINY)
def test_verdict_tiny(student: Student, case: Tables) -> None:
    """consistent compares relatively, and so is right for tiny sums too.

    consistent vergleicht relativ und stimmt deshalb auch bei winzigen Summen.
    """
    expect(student.sum_check(case.alpha, case.beta), case.result, part=1)
