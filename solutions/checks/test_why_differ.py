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
        "Weil Zustände andauern, sagen spätere Tage etwas über frühere. Das gilt in beide "
        "Richtungen: Folgen auf eine große Bewegung kleine, war sie wohl nur ein Ausreißer. "
        "Für flip zählt jede solche Reihe.",
        "Because states last, later days say something about earlier ones. That cuts both ways: "
        "if small moves follow a big one, it was probably an outlier. Any such series counts "
        "for flip.",
    ),
    builds_on=["backward_step", "backward", "smoothed_stormy", "sum_check", "filtered_vs_smoothed"],
    shows_checks=True,
    forms={"why_differ": REASON, "flip": FLIP},
)
NO_SUCH_DAY = Text(
    "In deiner Reihe flip ist kein Tag zugleich gefiltert stürmisch und geglättet ruhig.",
    "No day of your series flip is both stormy when filtered and calm when smoothed.",
)


def test_reason(student: Student) -> None:
    """The right reason is chosen.

    Der richtige Grund ist gewählt.
    """
    letter = REASON.read(student.why_differ)
    require(letter == LAB.why_differ, chosen=[f"option {letter}"] if letter else [])


def test_flip(student: Student) -> None:
    """flip has a day that filtering calls stormy and smoothing calls calm.

    flip hat einen Tag, der gefiltert stürmisch und geglättet ruhig ist.
    """
    obs = FLIP.read(student.flip)
    require(obs is not None)
    case = Case(LAB.pi, LAB.A, LAB.B, obs)
    require(any((case.filtered > 0.5) & (case.smoothed < 0.5)), NO_SUCH_DAY)
