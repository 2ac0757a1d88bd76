"""Gamma of the stormy state."""

from dataclasses import replace

from grader.checks import About, Student, Text, expect
from solutions.checks import models, properties
from solutions.checks.models import Case

ABOUT = About(
    revisit=Text(
        "wie Alpha und Beta zusammen für jeden Tag eine Verteilung über die Zustände ergeben.",
        "how alpha and beta together give a distribution over the states for each day.",
    ),
    builds_on=["sum_check"],
    needs=["backward"],
    row=models.DAY,
    other_forms=["all_columns", *models.FORMS_OF_A_CURVE],
)


def try_on(student: Student, case: Case) -> None:
    expect(student.smoothed_stormy(case.alpha, case.beta), case.smoothed)


test_ordinary = properties.ORDINARY.check(try_on)
test_more_states = properties.MORE_STATES.check(try_on)
test_one_day = properties.ONE_DAY.check(try_on)
test_zeros = properties.ZEROS.check(try_on)
test_tiny = replace(properties.TINY, graded=models.RARE + models.LONG).check(try_on)
