"""Enters new decisions into the record, each tied to what it judged."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.course.decisions import answer_basis
from grader.course.grades import Grades
from grader.course.overrides import BELONGS_TO, Line
from grader.records.record import CONFIRM, WITHDRAW, Decision, Kind

# Whose work counts must be settled before its items are judged, and `checked` comes after all.
_STAGES: dict[str, int] = {Kind.SAME_AS: 0, Kind.HAND_IN: 1, Kind.CHECKED: 3}


def decide(grades: Grades, lines: Sequence[Line]) -> Grades:
    for stage in range(4):
        if now := [line for line in lines if _STAGES.get(line.decision.item, 2) == stage]:
            tied = [_tied(grades, line) for line in now]
            grades = grades.with_decisions(grades.record.decisions + tied)
    for line in lines:
        student, item, value, _ = line.decision.row
        if item == Kind.SAME_AS and value != WITHDRAW and student in grades.students:
            author = grades.sharers(student)[-1]
            if Kind.SAME_AS in grades.decided[author]:
                raise line.row.refusal(
                    "that goes in a circle; name the one who handed the work in."
                )
            if grades.versions(student) and not grades.versions(author):
                raise line.row.refusal(
                    f"{author} has handed nothing in, so {student}'s work would be lost. "
                    f"If it is really {author}'s, say that it belongs to them ({BELONGS_TO})."
                )
    return grades


def _tied(grades: Grades, line: Line) -> Decision:
    decision = line.decision
    if decision.value == WITHDRAW:
        return decision
    if decision.student not in grades.students:
        raise line.row.refusal(f"{decision.student} is no longer on the roster.")
    grade, points = grades.of(decision.student), {i.id: i.rubric.points for i in grades.lab.items}
    if decision.basis and decision.item != Kind.HAND_IN:  # it was tied where it was made
        is_complete = decision.out_of is not None or decision.item not in points
        return decision if is_complete else replace(decision, out_of=points[decision.item])
    if decision.item in points:
        items = grade.version.marks.items if grade.version and grade.version.marks else []
        basis = answer_basis(next((item for item in items if item.id == decision.item), None))
        is_old = grade.version and not grade.version.hand_in  # its helpers are not known
        return replace(decision, basis=basis[:1] if is_old else basis, out_of=points[decision.item])
    if decision.item == Kind.CHECKED:
        return replace(decision, basis=list(grade.reasons))
    versions = grades.versions(decision.student)
    if decision.item == Kind.HAND_IN and decision.value not in [
        CONFIRM,
        *map(str, range(1, len(versions) + 1)),
    ]:
        raise line.row.refusal(f"{decision.student} has {len(versions)} hand-ins, counted from 1.")
    if decision.item in (Kind.SAME_AS, Kind.HAND_IN) and not decision.basis:
        return replace(decision, basis=[each.content for each in versions[-1:]])
    return decision
