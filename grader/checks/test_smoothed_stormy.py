"""Gamma of the stormy state."""

from grader.checks import models
from grader.checks.models import Case
from grader.marking.checking import About, Student, Text, after, cases, expect

ABOUT = About(
    revisit=Text(
        "wie Alpha und Beta zusammen für jeden Tag eine Verteilung über die Zustände ergeben.",
        "how alpha and beta together give a distribution over the states for each day.",
    ),
    builds_on=["sum_check"],
    row=models.DAY,
)


def try_on(student: Student, case: Case) -> None:
    expect(student.smoothed_stormy(case.alpha, case.beta), case.smoothed)


@cases(models.ORDINARY, models.PUBLIC_ORDINARY)
def test_ordinary(student: Student, case: Case) -> None:
    """Right for models with two states and two symbols.

    Stimmt für Modelle mit zwei Zuständen und zwei Symbolen.
    """
    try_on(student, case)


@after("ordinary")
@cases(models.MORE_STATES, models.PUBLIC_MORE_STATES)
def test_more_states(student: Student, case: Case) -> None:
    """Works for any number of states.

    Funktioniert für beliebig viele Zustände.
    """
    try_on(student, case)


@after("ordinary")
@cases(models.ONE_DAY, models.PUBLIC_ONE_DAY)
def test_one_day(student: Student, case: Case) -> None:
    """Works for a series of one day.

    Funktioniert für eine Reihe aus nur einem Tag.
    """
    try_on(student, case)


@after("ordinary")
@cases(models.ZEROS, models.PUBLIC_ZEROS)
def test_zeros(student: Student, case: Case) -> None:
    """Copes with probabilities of zero.

    Kommt mit Wahrscheinlichkeiten von null zurecht.
    """
    try_on(student, case)


@after("ordinary")
@cases(models.RARE + models.LONG, models.PUBLIC_TINY)
def test_tiny(student: Student, case: Case) -> None:
    """Stays exact for tiny probabilities.

    Bleibt auch bei winzigen Wahrscheinlichkeiten genau.
    """
    try_on(student, case)
