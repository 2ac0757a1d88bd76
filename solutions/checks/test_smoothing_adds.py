"""Four statements, two of them true. Guessing gets two right, so points begin at three."""

from grader.checks import About, Student, Text, forms, require

FORM = forms.TrueFalse("abcd")
ABOUT = About(
    revisit=Text(
        "welche Tage in die gefilterte Wahrscheinlichkeit eingehen und welche in die geglättete.",
        "which days enter the filtered probability, and which the smoothed one.",
    ),
    explanation=Text(
        "Alpha kennt die Tage bis heute. Beta kennt die Tage danach, und zwar nur über die "
        "Übergänge; für die Glättung zählt allein das Verhältnis seiner Werte.",
        "Alpha knows the days up to today. Beta knows the days after, and only through the "
        "transitions; for smoothing, only the ratio of its values counts.",
    ),
    shows_checks=True,
    forms={"smoothing_adds": FORM},
)


def try_on(student: Student, slips: int) -> None:
    answer, shown = FORM.read(student.smoothing_adds), student.questions["statements"]
    wrong = [key for key in shown if answer[key] != shown[key].is_true]
    chosen = [f"called {answer[k]}: {shown[k].en}" for k in wrong if answer[k] is not None]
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
