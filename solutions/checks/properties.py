"""The properties that the functions with an array as their result are checked for."""

from collections.abc import Callable
from dataclasses import dataclass

from grader.checks import Student, Text, after, cases
from solutions.checks import models
from solutions.checks.models import Case, Public

TryOn = Callable[[Student, Case], None]


@dataclass(frozen=True)
class Property:
    title: Text
    graded: list[Case]
    public: Public

    def check(self, try_on: TryOn) -> TryOn:
        """The test that `try_on` passes on these cases. Edge cases wait for the ordinary one."""

        def test(student: Student, case: Case) -> None:
            try_on(student, case)

        test.__doc__ = f"{self.title.en}\n\n{self.title.de}"
        with_cases = cases(self.graded, self.public)(test)
        return with_cases if self is ORDINARY else after("ordinary")(with_cases)


ORDINARY = Property(
    Text(
        "Stimmt für Modelle mit zwei Zuständen und zwei Symbolen.",
        "Right for models with two states and two symbols.",
    ),
    models.ORDINARY,
    models.PUBLIC_ORDINARY,
)
MORE_STATES = Property(
    Text("Funktioniert für beliebig viele Zustände.", "Works for any number of states."),
    models.MORE_STATES,
    models.PUBLIC_MORE_STATES,
)
MORE_SYMBOLS = Property(
    Text("Funktioniert für beliebig viele Symbole.", "Works for any number of symbols."),
    models.MORE_SYMBOLS,
    models.PUBLIC_MORE_SYMBOLS,
)
ONE_DAY = Property(
    Text("Funktioniert für eine Reihe aus nur einem Tag.", "Works for a series of one day."),
    models.ONE_DAY,
    models.PUBLIC_ONE_DAY,
)
ZEROS = Property(
    Text("Kommt mit Wahrscheinlichkeiten von null zurecht.", "Copes with probabilities of zero."),
    models.ZEROS,
    models.PUBLIC_ZEROS,
)
TINY = Property(
    Text(
        "Bleibt auch bei winzigen Wahrscheinlichkeiten genau.",
        "Stays exact for tiny probabilities.",
    ),
    models.RARE,
    models.PUBLIC_TINY,
)
