"""What a check file imports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import pytest

from grader.common.words import Text
from grader.runner.wire import Fault
from grader.student.compare import Mismatch, compare
from grader.student.forms import Form

__all__ = ["About", "Failed", "Student", "Text", "after", "cases", "expect", "require"]


class Student(Protocol):
    """Has the student's functions and values as attributes."""

    def __getattr__(self, name: str) -> Any: ...


@dataclass(frozen=True)
class About:
    """What the engine should know about an item; a check file names it `ABOUT`."""

    revisit: Text | None = None  # the idea to go back to when points were lost
    explanation: Text | None = None  # shown with --show-keys only
    builds_on: Sequence[str] = ()  # functions that the reference may stand in for
    parts: Sequence[str] = ()  # the names of a tuple's parts
    row: Text = field(default=Text("Index {index}", "index {index}"))  # {number} counts from 1
    forms: Mapping[str, Form] = field(default_factory=dict)  # of the answers that are values


@dataclass
class Failed(AssertionError):
    """A check does not hold. Any other exception in a check is the grader's fault."""

    why: Mismatch | Fault | Text | None = None
    chosen: Sequence[str] = ()  # wrong options, for the class report


def expect(got: Any, want: Any, part: int | None = None) -> None:
    if mismatch := compare(got, want, part):
        raise Failed(mismatch)


def require(holds: bool, says: Text | None = None, chosen: Sequence[str] = ()) -> None:
    """`says` is shown to the student, so it must give nothing away."""
    if not holds:
        raise Failed(says, chosen)


def after(check: str) -> pytest.MarkDecorator:
    """This check counts only once the named one holds."""
    return pytest.mark.after(check)


def cases(graded: Sequence[Any], public: Mapping[Text, Any]) -> pytest.MarkDecorator:
    """Run a check on each `case`. Public ones earn nothing; feedback and self-checks show them."""
    shown = [pytest.param(case, marks=pytest.mark.public(about)) for about, case in public.items()]
    return pytest.mark.parametrize("case", [*graded, *shown])
