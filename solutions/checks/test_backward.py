"""The whole table of backward values."""

from grader.checks import About, Student, Text, expect
from solutions.checks import models, properties
from solutions.checks.models import Case

ABOUT = About(
    revisit=Text(
        "wie die Tabelle vom letzten Tag aus gefüllt wird: Beta beschreibt nur die Tage danach.",
        "how the table is filled from the last day: beta describes only the days that follow.",
    ),
    builds_on=["backward_step"],
    needs=["backward_step"],
    row=models.DAY,
    other_forms=[
        "transposed",
        "row_count",
        "shifted",
        "reversed",
        "factor",
        "scaled",
        "logarithms",
    ],
)


def try_on(student: Student, case: Case) -> None:
    expect(student.backward(case.A, case.B, case.obs), case.beta)


test_ordinary = properties.ORDINARY.check(try_on)
test_more_states = properties.MORE_STATES.check(try_on)
test_more_symbols = properties.MORE_SYMBOLS.check(try_on)
test_one_day = properties.ONE_DAY.check(try_on)
test_zeros = properties.ZEROS.check(try_on)
test_tiny = properties.TINY.check(try_on)
