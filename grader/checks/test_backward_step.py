"""One step of the backward recursion."""

from grader.checks import models
from grader.checks.models import Case
from grader.marking.checking import About, Student, Text, after, cases, expect

ABOUT = About(
    revisit=Text(
        "wie ein Backward-Wert entsteht: Übergang, Beobachtung von morgen, Rest der Zukunft.",
        "how a backward value comes about: transition, tomorrow's observation, and the rest.",
    ),
    row=Text("Zustand {index}", "state {index}"),
)


def try_on(student: Student, case: Case) -> None:
    for t in range(len(case.obs) - 2, -1, -1)[:3]:
        beta = student.backward_step(case.A, case.B, case.beta[t + 1], int(case.obs[t + 1]))
        expect(beta, case.beta[t])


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
