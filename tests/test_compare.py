"""Comparing numbers, and reading them as people type them."""

import pytest
from numpy import inf, nan

from grader.student.compare import compare
from grader.student.forms import Number


@pytest.mark.parametrize(
    ("got", "want", "agree"),
    [
        (-inf, -inf, True),
        (5, -inf, False),
        (inf, -inf, False),
        ([-inf, 1 + 1e-9], [-inf, 1], True),
        ([-inf, 99], [-inf, 1], False),
        ([nan, 1], [nan, 1], True),
        ([nan, 1], [0, 1], False),
        ([1, 1e-17], [1, 0], True),
        ([1e-30, 2e-30], [1e-30, 1e-30], False),
        ([], [], True),
    ],
)
def test_compare(got, want, agree):
    assert (compare(got, want) is None) == agree


@pytest.mark.parametrize(
    ("typed", "number"),
    [(3, 3), (".5", 0.5), (" 0,5 ", 0.5), (1e-9, 1e-9), (True, None), ("", None), ([1, 2], None)],
)
def test_number(typed, number):
    assert Number().read(typed) == number
