"""Four statements, two of them true. Guessing gets two right, so points begin at three."""

from grader.checks import About, Student, Text, forms, require
from solutions.checks.models import LAB

KEY = LAB.smoothing_adds
FORM = forms.TrueFalse("".join(KEY))
ABOUT = About(
    revisit=Text(
        "welche Tage in die gefilterte Wahrscheinlichkeit eingehen und welche in die geglättete.",
        "which days enter the filtered probability, and which the smoothed one.",
    ),
    explanation=Text(
        "Neue Tage ändern Beta, aber nicht Alpha, und am letzten Tag ist Beta 1. Mehr Daten können "
        "ein Urteil auch unsicherer machen (0,82 wird zu 0,43). Und auch der geglättete Wert von "
        "gestern enthält die Tage danach.",
        "New days change beta but not alpha, and on the last day beta is 1. More data can also "
        "make a verdict less sure (0.82 becomes 0.43). And yesterday's smoothed value, too, holds "
        "the days after it.",
    ),
    shows_checks=True,
    forms={"smoothing_adds": FORM},
)


def try_on(student: Student, slips: int) -> None:
    answer = FORM.read(student.smoothing_adds)
    wrong = [key for key in KEY if answer[key] != KEY[key]]
    chosen = [f"{key} called {answer[key]}" for key in wrong if answer[key] is not None]
    require(len(wrong) <= slips, chosen=chosen)


def test_three_right(student: Student) -> None:
    """At least three statements are judged rightly.

    Mindestens drei Aussagen sind richtig beurteilt.
    """
    try_on(student, slips=1)


def test_all_right(student: Student) -> None:
    """All four statements are judged rightly.

    Alle vier Aussagen sind richtig beurteilt.
    """
    try_on(student, slips=0)
