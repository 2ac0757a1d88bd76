"""All that a lab's check file imports from the engine."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

import pytest

from grader.common.words import Text
from grader.definition.checks import About, Failed
from grader.definition.editions import STANDARD, Editions
from grader.definition.master import Master
from grader.student import forms
from grader.student.compare import compare

__all__ = [
    "About",
    "Student",
    "Text",
    "after",
    "cases",
    "compare",
    "expect",
    "forms",
    "reference",
    "require",
]


class Student(Protocol):
    """Has the student's answers as attributes: `student.mean([1, 2])`, `student.choice`.

    `student.questions["pool"]["a"]` is the entry that their notebook shows under that letter.
    """

    def __getattr__(self, name: str) -> Any: ...


def reference(check_file: str) -> ModuleType:
    """What the lab's given and answer cells define: `KEY = reference(__file__).choice`."""
    solutions = Path(check_file).parents[1]
    editions = Editions(solutions)
    questions = editions.questions(editions.named(STANDARD).draw)
    return Master(solutions / "master.md", questions).reference


def expect(got: Any, want: Any, part: int | None = None) -> None:
    """Fail unless the numbers agree: `expect(student.mean([1, 2]), 1.5)`.

    If `want` is a tuple, `part` picks the one part to compare.
    """
    if mismatch := compare(got, want, part):
        raise Failed(mismatch)


def require(holds: bool, says: Text | None = None, chosen: Sequence[str] = ()) -> None:
    """Fail unless it holds: `require(letter == KEY, chosen=[f"option {letter}"])`.

    `says` is shown to the student, so it must give nothing away. `chosen` is for the report.
    """
    if not holds:
        raise Failed(says, chosen)


def after(check: str) -> pytest.MarkDecorator:
    """`@after("ordinary")`: this check counts only once `test_ordinary` holds."""
    return pytest.mark.after(check)


def cases(graded: Sequence[Any], public: Mapping[Text, Any]) -> pytest.MarkDecorator:
    """Run a check on each `case`: `@cases([[3, 5]], {Text("1 und 2", "1 and 2"): [1, 2]})`.

    A check holds if it passes on all of them. Self-checks and feedback show the public ones.
    """
    shown = [pytest.param(case, marks=pytest.mark.public(about)) for about, case in public.items()]
    return pytest.mark.parametrize("case", [*graded, *shown])
