"""Reads `rubric.yaml` and turns the checks that held into points."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from grader.common.decoding import Document, decode
from grader.common.errors import Refusal
from grader.common.words import Text
from grader.records.marks import ItemMarks
from grader.runner.limits import Limits

Amount = Annotated[float, Meta(ge=0, le=10_000)]
Percent = Annotated[float, Meta(ge=0, le=100)]
T = TypeVar("T")


class RubricItem(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    points: Amount
    title: Text
    checks: dict[str, Any]  # none if a person marks it

    def share(self, check: str) -> float:
        """The points that one check stands for."""
        return float(round(self.points * self.checks[check] / sum(self.checks.values()), 2))

    def score(self, held: Collection[str]) -> float:
        """Rounded to half points, but never up to full marks."""
        if not self.checks:
            return 0
        if not any(weight for name, weight in self.checks.items() if name not in held):
            return self.points
        share: float = math.fsum(self.checks[name] for name in held) / sum(self.checks.values())
        return self._rounded(self.points * share)

    def earned(self, marks: ItemMarks, near_miss: float) -> float:
        """With each slip keeping that share of the points that mending it gains."""
        points = before = self.score([name for name in self.checks if marks.checks.get(name)])
        total, share = points, 1.0
        for slip in marks.slips:
            share *= near_miss
            if slip.held:
                after = max(before, self.score([name for name in slip.held if name in self.checks]))
                total, before, share = total + share * (after - before), after, 1.0
        return max(points, self._rounded(total))

    def _rounded(self, points: float) -> float:
        halves = math.floor(2 * points + 0.5 + 1e-9)
        return max(0, min(halves, math.ceil(2 * self.points) - 1)) / 2


class LateRule(Struct, frozen=True, forbid_unknown_fields=True):
    percent_a_day: Percent
    at_most: Percent = 100

    def percent(self, seconds_late: float) -> float:
        """Of the points earned, for each day begun."""
        return min(self.at_most, self.percent_a_day * days_begun(seconds_late))


def days_begun(seconds: float) -> int:
    return math.ceil(seconds / 86_400)


class Course(Struct, frozen=True, forbid_unknown_fields=True):
    title: Text | str | int | None = None
    hand_in: Text | str | None = None
    editions: list[Any] = msgspec.field(default_factory=list)  # YAML reads 2027 as a number
    late: LateRule | None = None
    pass_mark: Amount | None = None
    grades: dict[Any, Amount] = msgspec.field(default_factory=dict)  # the least points for each

    def words(self, language: str) -> tuple[str, str]:
        """Its title, and how to hand in."""
        both = (t[language] if isinstance(t, Text) else t or "" for t in (self.title, self.hand_in))
        title, hand_in = (" ".join(str(text).split()) for text in both)
        return title, hand_in

    def grade(self, total: float) -> str | None:
        reached = [name for name, least in self.grades.items() if total >= least]
        return str(max(reached, key=self.grades.__getitem__)) if reached else None


class Rubric(Struct, frozen=True, forbid_unknown_fields=True):
    items: list[RubricItem]
    limits: Limits
    near_miss: Annotated[float, Meta(ge=0, le=1)] = 0
    course: Course = Course()
    format: Literal[1] = 1

    @property
    def maximum(self) -> float:
        return round(sum(item.points for item in self.items), 6)


def read_rubric(file: Document, checks: Mapping[str, Collection[str]]) -> Rubric:
    """`checks` has the names of the checks that exist, for each item."""
    try:
        data = _yaml().load(decode(file.data))
        if isinstance(data, dict) and data.get("course", {}) is None:  # nothing stands below it
            del data["course"]
        rubric = _convert(data, Rubric, "")
        ids = [item.id for item in rubric.items]
        _compare(ids, checks, "items", "item", may_lack=True)
        for item in rubric.items:
            if item.checks and not checks[item.id]:
                raise ValueError(
                    f"item {item.id}: add solutions/checks/test_{item.id}.py, or write "
                    "`checks: {}` if a person marks it"
                )
            _compare(list(item.checks), checks[item.id], f"item {item.id}", "check")
            for name, weight in item.checks.items():
                item.checks[name] = _convert(weight, Amount, f"item {item.id}, check {name}: ")
            if item.checks and not any(item.checks.values()):
                raise ValueError(f"item {item.id}: all weights are 0")
        if not rubric.maximum:
            raise ValueError("items: all points are 0")
        editions = [str(name) for name in rubric.course.editions]
        if odd := [name for name in editions if not re.fullmatch(r"\w([\w.-]{0,58}\w)?", name)]:
            raise ValueError(f"course.editions: write {odd[0]!r} with letters, digits and - only")
        if len({name.casefold() for name in editions}) < len(editions):
            raise ValueError("course.editions: a name stands twice")
        least = list(rubric.course.grades.values())
        if len(set(least)) < len(least):
            raise ValueError("course.grades: two grades need the same points")
        if max([rubric.course.pass_mark or 0, *least]) > rubric.maximum:
            raise ValueError(f"course: a mark lies above the maximum of {rubric.maximum:g} points")
    except (YAMLError, ValueError, RecursionError) as error:
        raise Refusal(f"The rubric {file.name} cannot be used: {error}") from error
    return rubric


def _yaml() -> YAML:
    """Leaves a date as it was typed, since it can only be meant as text."""
    yaml = YAML(typ="safe", pure=True)
    yaml.constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
    return yaml


def _convert(data: Any, form: type[T], place: str) -> T:
    try:
        return msgspec.convert(data, form, strict=False)
    except msgspec.ValidationError as error:
        if found := re.search(r"\$\.items\[(\d+)\]", str(error)):
            item = data["items"][int(found[1])]
            place = f"item {item.get('id')}: " if isinstance(item, dict) else ""
        hint = " (write numbers like 7.5)" if "`float`, got `str`" in str(error) else ""
        hint += ' (write a grade in quotation marks: "1,3": 90)' * ("course.grades" in str(error))
        key = re.search(r"field `(\w+)`", str(error))
        if (
            key
            and key[1] in Course.__struct_fields__
            and not found
            and "$.course" not in str(error)
        ):
            hint = " (it belongs below a line `course:`)"
        raise ValueError(f"{place}{error}{hint}") from error


def _compare(
    named: list[str], existing: Collection[str], place: str, kind: str, may_lack: bool = False
) -> None:
    for name in named:
        if name not in existing:
            raise ValueError(f"{place}: unknown {kind} {name!r}; there are {', '.join(existing)}")
        if named.count(name) > 1:
            raise ValueError(f"{place}: the {kind} {name} stands twice")
    for name in existing:
        if name not in named and not may_lack:
            raise ValueError(f"{place}: the {kind} {name} is left out")
