"""What a tutor's form does to the record."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from grader.common.digest import digest
from grader.common.errors import Refusal
from grader.course.deciding import decide
from grader.course.decisions import in_force, require_possible
from grader.course.grades import Grades
from grader.course.overrides import read_row
from grader.course.rules import LATENESS_UNKNOWN
from grader.course.store import now
from grader.intake.tables import Row
from grader.records.record import CONFIRM, REVIEW_PAGE, WITHDRAW, Decision, Kind
from grader.review.live import Course

_COLUMNS = {name: n for n, name in enumerate(["student", "item", "points", "comment", "tutor"])}


class Stale(Refusal):
    def __str__(self) -> str:
        return "Nothing was saved: this has changed since the page was opened. Please look again."


def seen(grades: Grades, students: Sequence[str]) -> str:
    """Stands for all that a page shows of these students, so that a stale one can be told."""
    shown = (grades.of(student) for student in students if student in grades.students)
    return digest(
        [
            (
                grade.result.student,
                grade.version and (grade.version.content, grade.version.marked_by),
                grade.result.reasons,
                [(item.points, item.out_of) for item in grade.result.items],
                list(grades.decided[grade.result.student].values()),
            )
            for grade in shown
        ]
    )


def save(
    course: Course, students: Sequence[str], form: Mapping[str, str], tutor: str, action: str
) -> Grades:
    grades, lines, time = course.grades, [], now()
    if not students or form["seen"] != seen(grades, students):
        raise Stale
    typed = [" ".join(form.get(name, "").split()) for name in ("item", "points", "comment")]
    for student in students:
        row = Row("Nothing was saved", [student, *typed, tutor], _COLUMNS, [])
        lines += read_row(row, REVIEW_PAGE, course.directory, grades.lab.rubric, time)
    for line in lines:
        before = grades.decided[line.decision.student].get(line.decision.item)
        require_possible(line, before, grades.lab.rubric)
    count = len(grades.record.decisions)
    grades = decide(grades, lines)
    new = grades.record.decisions[count:]
    new += [each for decision in new for each in _settling(grades, decision)]
    marked = [replace(decision, action=action) for decision in new]
    return grades.with_decisions(grades.record.decisions[:count] + marked)


def _settling(grades: Grades, decision: Decision) -> list[Decision]:
    """Points and deductions settle the reasons that concern them, until they are withdrawn."""
    grade = grades.of(decision.student)
    about: tuple[str, ...] = LATENESS_UNKNOWN if decision.item == Kind.DEDUCTION else ()
    about += f"{decision.item} ", f"{decision.item}:"
    concerned = {key for key, text in grade.reasons.items() if text.startswith(about)}
    earlier = grades.decided[decision.student].get(Kind.CHECKED)
    before = set(earlier.basis if earlier else [])
    after = before - concerned if decision.value == WITHDRAW else before | concerned
    if after == before:
        return []
    checked = replace(decision, item=Kind.CHECKED, comment="", out_of=None, basis=sorted(after))
    return [replace(checked, value="" if after else WITHDRAW)]


def undo(grades: Grades, action: str, student: str = "") -> Grades:
    """Takes back one step, or its part for one student, unless a later one builds on it."""
    kept, undone = [], set()
    for decision in grades.record.decisions:
        if action and decision.action == action and student in ("", decision.student):
            undone.add((decision.student, decision.item))
        elif (decision.student, decision.item) in undone:
            raise Refusal(f"Nothing was undone: {decision.student} has a later decision on this.")
        else:
            kept.append(decision)
    if not undone:
        raise Stale
    return grades.with_decisions(kept)


def exported(grades: Grades) -> list[Decision]:
    """The last word on each matter that was decided on this page."""
    standing = in_force(grades.record.decisions)
    newest = {(each.student, each.item): each for each in grades.record.decisions}
    return [
        replace(standing[student].get(item, last), tutor=last.tutor)
        if last.value == CONFIRM
        else last
        for (student, item), last in newest.items()
        if last.action
    ]
