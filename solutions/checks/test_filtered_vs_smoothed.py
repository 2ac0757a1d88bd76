"""Both probabilities of stormy, and the day of the largest revision."""

from typing import Any

import numpy as np

from grader.checks import About, Student, Text, after, cases, compare, expect
from solutions.checks import models
from solutions.checks.models import Case

ABOUT = About(
    revisit=Text(
        "welche Daten die Filterung nutzt, welche die Glättung, und was die Revision misst.",
        "which data filtering uses, which smoothing uses, and what the revision measures.",
    ),
    builds_on=["smoothed_stormy", "sum_check"],
    needs=["backward", "smoothed_stormy"],
    parts=["filtered", "smoothed", "day"],
    row=models.DAY,
    other_forms=["order", "all_columns", *models.FORMS_OF_A_CURVE],
)
ORDINARY = cases(models.ORDINARY, models.PUBLIC_ORDINARY)
GENERAL = cases(
    models.MORE_STATES + models.ONE_DAY + models.ZEROS + models.LONG,
    models.PUBLIC_MORE_STATES | models.PUBLIC_ONE_DAY | models.PUBLIC_ZEROS | models.PUBLIC_TINY,
)


def try_on(student: Student, case: Case, part: str) -> None:
    got = student.filtered_vs_smoothed(case.alpha, case.beta)
    want = case.filtered, case.smoothed, case.day
    if part == "day" and compare(got, want, 2) and follows_from_own_curves(got, want):
        return
    expect(got, want, ABOUT.parts.index(part))


def follows_from_own_curves(got: Any, want: tuple[Any, ...]) -> bool:
    """One wrong curve costs its own points, and not those of a day rightly read from it."""
    mismatches = [compare(got, want, part) for part in (0, 1)]
    if [mismatch.kind for mismatch in mismatches if mismatch] != ["values"]:
        return False
    revision = abs(np.subtract(got[1], got[0], dtype=float))
    return bool(np.ptp(got[0]) and np.ptp(got[1]) and revision.max() > 1e-9) and not compare(
        got[2], revision.argmax()
    )


@ORDINARY
def test_filtered(student: Student, case: Case) -> None:
    """filtered is right for models with two states.

    filtered stimmt für Modelle mit zwei Zuständen.
    """
    try_on(student, case, "filtered")


@after("filtered")
@GENERAL
def test_filtered_in_general(student: Student, case: Case) -> None:
    """filtered is right for any size of table, with zeros and tiny values too.

    filtered stimmt für jede Tabellengröße, auch mit Nullen und winzigen Werten.
    """
    try_on(student, case, "filtered")


@ORDINARY
def test_smoothed(student: Student, case: Case) -> None:
    """smoothed is right for models with two states.

    smoothed stimmt für Modelle mit zwei Zuständen.
    """
    try_on(student, case, "smoothed")


@after("smoothed")
@GENERAL
def test_smoothed_in_general(student: Student, case: Case) -> None:
    """smoothed is right for any size of table, with zeros and tiny values too.

    smoothed stimmt für jede Tabellengröße, auch mit Nullen und winzigen Werten.
    """
    try_on(student, case, "smoothed")


@ORDINARY
def test_day(student: Student, case: Case) -> None:
    """day is the index of the largest revision, up or down.

    day ist der Index der größten Revision, ob nach oben oder unten.
    """
    try_on(student, case, "day")


@after("day")
@GENERAL
def test_day_in_general(student: Student, case: Case) -> None:
    """day is right for any size of table, with zeros and tiny values too.

    day stimmt für jede Tabellengröße, auch mit Nullen und winzigen Werten.
    """
    try_on(student, case, "day")
