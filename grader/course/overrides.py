"""Reads overrides: tables with one decision in each row."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from grader.common.errors import Refusal
from grader.common.words import number, printable
from grader.definition.rubric import Rubric
from grader.intake.roster import STUDENT, Directory, Student
from grader.intake.tables import Row, Sheets, fold
from grader.records.record import CONFIRM, WITHDRAW, Decision, Kind

_REQUIRED = {"student": STUDENT, "item": ("item", "Aufgabe"), "points": ("points", "Punkte")}
_OPTIONAL = {
    "comment": ("comment", "comments", "Kommentar"),
    "tutor": ("tutor",),
    "judged": ("judged",),  # in an export: what the decision is tied to
}
# Short for two decisions: the owner has the same work, and the stray row is not in the course.
BELONGS_TO = "belongs_to"
_KINDS: dict[str, str] = {fold(kind): kind for kind in Kind} | {
    **dict.fromkeys(["abzug", "late", "total"], Kind.DEDUCTION),
    "geprüft": Kind.CHECKED,
    "entschuldigt": Kind.EXCUSED,
    "wie": Kind.SAME_AS,
    **dict.fromkeys(["belongsto", "gehörtzu"], BELONGS_TO),
    "nichtimkurs": Kind.NOT_IN_COURSE,
    "abgabe": Kind.HAND_IN,
}
_VERBS = {WITHDRAW: WITHDRAW, "zurückziehen": WITHDRAW, CONFIRM: CONFIRM, "bestätigen": CONFIRM}
_NAMING_COLUMNS = {*map(fold, STUDENT), "idnumber", "idnummer", "sisuserid", "sisloginid"}
_POINTS = "points?|punkte?|p"


@dataclass(frozen=True)
class Line:
    """A decision, with the row that it stands in."""

    decision: Decision
    row: Row


class Students:
    """Finds a student as typed: by id, or by a name, login or number that fits only one."""

    def __init__(self, students: Sequence[Student], also: Collection[str]) -> None:
        self._ids = Directory({student.id for student in students}.union(also))
        self._others: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._members: dict[tuple[str, ...], str] = {}
        for student in students:
            names = [student.name, *student.logins[:1]]
            for person in student.people:
                own = [person.student, person.name]
                own += [
                    v for k, v in person.columns.items() if fold(k) in _NAMING_COLUMNS or "@" in v
                ]
                if len(student.people) > 1:
                    self._members |= dict.fromkeys(map(_spelling, own), student.id)
                else:
                    names += own
            for name in filter(None, names):
                self._others[_spelling(name)].add(student.id)

    def find(self, row: Row, column: str) -> str:
        typed = row[column]
        if typed in self._ids.ids:
            return typed
        fitting = sorted(
            {*self._others.get(_spelling(typed), ()), *filter(None, [self._ids.find(typed)])}
        )
        if len(fitting) > 1:
            raise row.refusal(f"{typed!r} fits {' and '.join(fitting)}; write one of these ids.")
        if not fitting and typed and (group := self._members.get(_spelling(typed))):
            raise row.refusal(f"{typed!r} is graded with a group; write {group} to decide for it.")
        if not fitting:
            raise row.refusal(f"unknown student {typed!r}; write them as grades.csv does.")
        return fitting[0]


def _spelling(name: str) -> tuple[str, ...]:
    """The same for `Ada Example` and `Example, Ada`, and for a number without its leading zeros."""
    return tuple(sorted(word.lstrip("0") for word in re.split(r"[\s,]+", name.casefold().strip())))


def read_overrides(
    paths: Sequence[Path], students: Students, rubric: Rubric, time: datetime
) -> list[Line]:
    lines = []
    for path in {path.resolve(): path for path in paths}.values():
        table = Sheets(path).table(_REQUIRED, _OPTIONAL)
        if not table:
            raise Refusal(f"{path} needs the columns student, item, points and comment.")
        for row in table.rows:
            if table.delimiter == "," and row["points"].lstrip("-").isdigit() and _spills(row):
                raise row.refusal(
                    "is that a decimal comma? Write 7.5, or put it in quotation marks."
                )
            lines += read_row(row, str(path.resolve()), students, rubric, time)
    return lines


def read_row(
    row: Row, source: str, students: Students, rubric: Rubric, time: datetime
) -> list[Line]:
    student, item = students.find(row, "student"), _item(row, rubric)
    judged = re.fullmatch(r"of(\d+\.\d+)?:([\w-]+)", row["judged"])
    decision = Decision(
        student=student,
        item=item,
        value=_value(row, item, students),
        comment=printable(re.sub(r"^'(?=\s*[=+@-])", "", row["comment"])),
        time=time,
        sources=[source],
        basis=judged[2].split("-") if judged else [],
        out_of=float(judged[1]) if judged and judged[1] else None,
        tutor=printable(row["tutor"]),
    )
    if item != BELONGS_TO:
        return [Line(decision, row)]
    if decision.value in (student, WITHDRAW, CONFIRM):
        raise row.refusal(f"{BELONGS_TO} needs the student whose work this is.")
    owner = replace(decision, student=decision.value, item=Kind.SAME_AS, value=student)
    return [Line(owner, row), Line(replace(decision, item=Kind.NOT_IN_COURSE, value=""), row)]


def _spills(row: Row) -> bool:
    following = row.cells[row.columns["points"] + 1 :]
    return bool(following) and following[0].removesuffix("%").strip().isdigit()


def _item(row: Row, rubric: Rubric) -> str:
    known = _KINDS | {fold(item.id): item.id for item in rubric.items}
    if fold(row["item"]) not in known:
        names = ", ".join([*(item.id for item in rubric.items), *Kind, BELONGS_TO])
        raise row.refusal(f"unknown item {row['item']!r}; there are {names}.")
    return str(known[fold(row["item"])])


def _value(row: Row, item: str, students: Students) -> str:
    typed = row["points"]
    if fold(typed) in _VERBS:
        return _VERBS[fold(typed)]
    if item in (Kind.CHECKED, Kind.EXCUSED, Kind.NOT_IN_COURSE):
        if fold(typed) not in ("", "0", "x", "yes", "ja"):
            raise row.refusal(f"{item} takes no points; leave that cell empty.")
        return ""
    if item in (Kind.SAME_AS, BELONGS_TO):
        return students.find(row, "points")
    if item == Kind.HAND_IN:
        return number(row.number("points"))
    amount = row.number("points", f"%|{_POINTS}" if item == Kind.DEDUCTION else _POINTS)
    if fold(row["item"]) == "total" and amount >= 0:
        raise row.refusal(
            f"the total cannot be set. To deduct, write {Kind.DEDUCTION} as the item."
        )
    if row.hides_percent and 0 < abs(amount) <= 1 and typed[-1].isdigit():
        raise row.refusal(
            f"is {typed} a percentage? Write `{typed} points`, or save as .xlsx or CSV."
        )
    return number(abs(amount) if item == Kind.DEDUCTION else amount) + "%" * typed.endswith("%")
