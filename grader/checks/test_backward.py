"""The whole table of backward values."""

from grader.checks import models
from grader.checks.models import Case
from grader.marking.checking import About, Student, Text, after, cases, expect

ABOUT = About(
    revisit=Text(
        "wie die Tabelle vom letzten Tag aus gefüllt wird: Beta beschreibt nur die Tage danach.",
        "how the table is filled from the last day: beta describes only the days that follow.",
    ),
    builds_on=["backward_step"],
    row=models.DAY,
)


def try_on(student: Student, case: Case) -> None:
    expect(student.backward(case.A, case.B, case.obs), case.beta)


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
@cases(models.MORE_SYMBOLS, models.PUBLIC_MORE_SYMBOLS)
def test_more_symbols(student: Student, case: Case) -> None:
    """Works for any number of symbols.

    Funktioniert für beliebig viele Symbole.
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
@cases(models.RARE, models.PUBLIC_TINY)
def test_tiny(student: Student, case: Case) -> None:
    """Stays exact for tiny probabilities.

    Bleibt auch bei winzigen Wahrscheinlichkeiten genau.
    """
    try_on(student, case)
