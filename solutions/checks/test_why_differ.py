"""Why the two verdicts differ, and a series on which they do."""

from grader.checks import About, Student, Text, forms, require
from solutions.checks.models import LAB, Case

REASON, FLIP = forms.Choice("abcd"), forms.Symbols(["SMALL", "BIG"], longest=8)
ABOUT = About(
    revisit=Text(
        "was der Schieberegler zeigt: wie sich das Urteil über einen Tag nachträglich ändert.",
        "what the slider shows: how the verdict on a day changes afterwards.",
    ),
    explanation=Text(
        "Spätere Tage sagen über frühere genau so viel, wie die Übergänge weitertragen. Folgen in "
        "unserem Modell auf eine große Bewegung kleine, war sie wohl nur ein Ausreißer. "
        "Für flip zählt jede solche Reihe.",
        "Later days say as much about earlier ones as the transitions carry over. In our model, "
        "if small moves follow a big one, it was probably an outlier. Any such series counts "
        "for flip.",
    ),
    builds_on=["backward_step", "backward", "smoothed_stormy", "sum_check", "filtered_vs_smoothed"],
    shows_checks=True,
    forms={"why_differ": REASON, "flip": FLIP},
)
NO_SUCH_DAY = Text(
    "Deine Reihe flip kippt nicht wie verlangt von gefiltert stürmisch zu geglättet ruhig.",
    "Your series flip does not turn from stormy when filtered to calm when smoothed as was asked.",
)


def test_reason(student: Student) -> None:
    """The right reason is chosen.

    Der richtige Grund ist gewählt.
    """
    letter = REASON.read(student.why_differ)
    require(letter is not None)
    chosen = student.questions["reasons"][letter]
    require(chosen.is_true, chosen=[chosen.en])


def test_flip(student: Student) -> None:
    """In flip, the verdict turns as was asked.

    In flip kippt das Urteil wie verlangt.
    """
    obs = FLIP.read(student.flip)
    require(obs is not None)
    case = Case(LAB.pi, LAB.A, LAB.B, obs)
    turns = enumerate((case.filtered > 0.5) & (case.smoothed < 0.5), 1)
    wanted = student.questions["target"]["a"].days
    require(any(has_turned and day in wanted for day, has_turned in turns), NO_SUCH_DAY)
