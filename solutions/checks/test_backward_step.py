"""One step of the backward recursion."""

from grader.checks import About, Student, Text, expect
from solutions.checks import properties
from solutions.checks.models import Case

ABOUT = About(
    revisit=Text(
        "wie ein Backward-Wert entsteht: Übergang, Beobachtung von morgen, Rest der Zukunft.",
        "how a backward value comes about: transition, tomorrow's observation, and the rest.",
    ),
    row=Text("Zustand {index}", "state {index}"),
    other_forms=["column", "reversed", "factor", "scaled", "logarithms"],
)


def try_on(student: Student, case: Case) -> None:
    for t in range(len(case.obs) - 2, -1, -1)[:3][-2:]:  # two steps, late in the series
        beta = student.backward_step(case.A, case.B, case.beta[t + 1], int(case.obs[t + 1]))
        expect(beta, case.beta[t])


test_ordinary = properties.ORDINARY.check(try_on)
test_more_states = properties.MORE_STATES.check(try_on)
test_more_symbols = properties.MORE_SYMBOLS.check(try_on)
test_zeros = properties.ZEROS.check(try_on)
test_tiny = properties.TINY.check(try_on)
