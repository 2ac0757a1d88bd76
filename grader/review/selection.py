"""The part of the class that a tutor has chosen to see."""

import re
from collections.abc import Mapping
from functools import cache

from grader.common.digest import digest
from grader.intake.roster import Student
from grader.intake.tables import fold
from grader.records.results import Result
from grader.review.live import Course

_GROUP_COLUMNS = ("section", "tutor", "tutorial", "tutorium", "übungsgruppe", "groups", "gruppen")


def groups_of(student: Student) -> set[str]:
    named = {p.columns[k] for p in student.people for k in p.columns if _names_a_group(k)}
    return (named | {person.group for person in student.people}) - {""}


def selected(course: Course, wanted: Mapping[str, str]) -> list[Result]:
    """By `group`, and by `share`, as in 2/4. A student's share is the same in every copy."""
    results = course.sheet.results
    if group := wanted.get("group"):
        results = [r for r in results if group in groups_of(course.grades.students[r.student])]
    if share := re.fullmatch(r"(\d\d?)/([1-9]\d?)", wanted.get("share", "")):
        nth, count = int(share[1]), int(share[2])
        results = [r for r in results if int(digest(r.student), 16) % count + 1 == nth]
    return results


@cache
def _names_a_group(title: str) -> bool:
    return fold(title) in _GROUP_COLUMNS
