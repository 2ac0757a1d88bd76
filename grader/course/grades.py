"""Grades: a pure function of marks and decisions. It runs no student code."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from grader.course.decisions import DEDUCTION
from grader.definition.lab import Item, Lab
from grader.intake.roster import Student
from grader.outputs.pages import page_names
from grader.records.marks import ItemMarks, Marks, Status
from grader.records.results import Gradesheet, ItemInfo, ItemResult, Override, Result


def grade_class(
    lab: Lab,
    platform: str,
    students: Sequence[Student],
    marks: Mapping[str, Marks],
    overrides: list[Override],
    show_keys: bool,
) -> Gradesheet:
    decided: dict[str, dict[str, Override]] = defaultdict(dict)
    for override in overrides:
        decided[override.student][override.item] = override
    students = sorted(students, key=lambda student: (student.id.casefold(), student.id))
    pages = page_names(student.id for student in students)
    return Gradesheet(
        platform=platform,
        maximum=lab.rubric.maximum,
        items=[_item_info(lab, item, show_keys) for item in lab.items],
        mistakes={mistake.id: mistake.says for mistake in lab.mistakes},
        overrides=overrides,
        results=[
            _result(lab, s, marks[s.work] if s.work else _no_work(s), decided[s.id], pages[s.id])
            for s in students
        ],
    )


def _result(
    lab: Lab, student: Student, marks: Marks, decided: dict[str, Override], page: str
) -> Result:
    status, notes = marks.status, marks.reasons + marks.notes + student.notes + student.reasons
    if student.reasons and status == Status.OK:
        status = Status.REVIEW
    items = [_item_result(item, item.points, decided.get(item.id)) for item in marks.items]
    # After an error of ours, the items without an override would be zeros of our making.
    needed = len(lab.items) if status == Status.ERROR else 1
    if not items and len(decided.keys() - {DEDUCTION}) >= needed:
        items = [
            _item_result(ItemMarks(item.id, 0), None, decided.get(item.id)) for item in lab.items
        ]
        status = Status.REVIEW
        notes.append("Scored by overrides alone; an item without one counts 0.")
    deductions = [decided[DEDUCTION]] if DEDUCTION in decided else []
    total = sum(item.points for item in items) - sum(each.points for each in deductions)
    found: dict[str, Any] = asdict(marks) | {"status": status, "notes": notes, "items": items}
    del found["reasons"]
    return Result(
        **found,
        student=student.id,
        name=student.name,
        total=round(max(0.0, total), 6) if items else None,
        page=page if student.work or items else "",
        deductions=deductions,
    )


def _no_work(student: Student) -> Marks:
    if student.reasons:
        return Marks(status=Status.REVIEW)
    return Marks(status=Status.MISSING, notes=["On the roster, but no submission was found."])


def _item_result(
    marks: ItemMarks, automatic: float | None, override: Override | None
) -> ItemResult:
    result = ItemResult(**asdict(marks), automatic=automatic)
    return (
        replace(result, points=override.points, override=override.comment) if override else result
    )


def _item_info(lab: Lab, item: Item, show_keys: bool) -> ItemInfo:
    checks = {check.name: check.title for check in item.checks if item.is_code}
    key = (lab.master.solution(item.id), item.about.explanation) if show_keys else ()
    return ItemInfo(
        item.id, item.rubric.points, item.rubric.title, checks, item.about.revisit, *key
    )
