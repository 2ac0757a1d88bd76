"""The hidden checks, as the engine holds them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import Any

from grader.common.words import Text
from grader.runner.wire import Call, Fault
from grader.student.compare import Mismatch
from grader.student.forms import Form


@dataclass(frozen=True)
class About:
    """What the engine should know about an item.

    ABOUT = About(builds_on=["mean"], parts=["low", "high"])
    """

    revisit: Text | None = None  # the idea to go back to when points were lost
    explanation: Text | None = None  # shown with --show-keys only
    builds_on: Sequence[str] = ()  # functions that the reference may stand in for
    needs: Sequence[str] = ()  # earlier items that a rubric cannot leave out if it keeps this one
    parts: Sequence[str] = ()  # the names of a tuple's parts
    row: Text = field(default=Text("Index {index}", "index {index}"))  # {number} counts from 1
    forms: Mapping[str, Form] = field(default_factory=dict)  # of the answers that are values
    other_forms: Sequence[str] = ()  # of right numbers, that count as a slip: "transposed", ...
    shows_checks: bool = False  # of a concept item, if that tells no more than its points


@dataclass
class Failed(AssertionError):
    """A check does not hold. Any other exception in a check is the grader's fault."""

    why: Mismatch | Fault | Text | None = None
    chosen: Sequence[str] = ()  # wrong options, for the class report


@dataclass(frozen=True, eq=False)
class Trial:
    """One check on one case."""

    run: Callable[..., None]  # takes `student`
    about: Text | None  # says what a public case is
    reference: ModuleType
    passed: set[tuple[bytes, ...]] = field(default_factory=set)  # replies to the usual calls

    @cached_property
    def usual(self) -> list[Call]:
        """The calls that it makes of a student who gets everything right."""
        calls, reference = [], self.reference

        class Recorder:
            def __getattr__(self, name: str) -> Any:
                def recorded(*args: Any) -> Any:
                    calls.append(Call(name, list(args)))
                    return answer(*deepcopy(args))

                return recorded if callable(answer := getattr(reference, name)) else answer

        with suppress(AssertionError):  # a wrong reference is for `validate` to report
            self.run(student=Recorder())
        return calls


@dataclass(frozen=True)
class Check:
    name: str
    title: Text
    after: tuple[str, ...]
    graded: list[Trial] = field(default_factory=list)
    public: list[Trial] = field(default_factory=list)


@dataclass(frozen=True)
class CheckFile:
    about: About
    checks: dict[str, Check] = field(default_factory=dict)
