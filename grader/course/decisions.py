"""Reads a tutor's decisions."""

from collections.abc import Collection, Iterable
from pathlib import Path

from grader.common.errors import Refusal
from grader.common.words import printable
from grader.definition.rubric import Rubric
from grader.intake.roster import STUDENT, Directory
from grader.intake.tables import Row, Sheets, fold
from grader.records.results import Gradesheet, Override

DEDUCTION = "deduction"
_DEDUCTIONS = (DEDUCTION, "abzug", "late", "total")
_REQUIRED = {"student": STUDENT, "item": ("item", "Aufgabe"), "points": ("points", "Punkte")}
_OPTIONAL = {"comment": ("comment", "comments", "Kommentar")}


def current_overrides(
    path: Path | None, earlier: Gradesheet | None, students: Collection[str], rubric: Rubric
) -> tuple[list[Override], list[str]]:
    """The file's decisions, or without a file those of the last run; and what to say of them."""
    before = earlier.overrides if earlier else []
    if path:
        overrides = read_overrides(path, students, rubric)
        decided = {(override.student, override.item) for override in overrides}
        return overrides, [f"Overrides applied from {path}: {len(overrides)}."] + [
            f"Dropped an earlier override that is not in {path}: {_shown(override)}"
            for override in before
            if (override.student, override.item) not in decided
        ]
    for override in before:
        if problem := out_of_range(override, rubric):
            raise Refusal(f"The earlier override {_shown(override)}: {problem} Pass --overrides.")
    remarks = [f"Overrides kept from the last run: {len(before)}."] if before else []
    unused = [override for override in before if override.student not in students]
    return before, remarks + [f"Kept, but its student is not here: {_shown(o)}" for o in unused]


def _shown(override: Override) -> str:
    return f"{override.student}, {override.item}, {override.points:g}, {override.comment!r}"


def read_overrides(path: Path, students: Iterable[str], rubric: Rubric) -> list[Override]:
    table = Sheets(path).table(_REQUIRED, _OPTIONAL)
    if not table:
        raise Refusal(f"{path} needs the columns student, item, points and comment.")
    directory = Directory(students)
    decided: dict[tuple[str, str], Override] = {}
    for row in table.rows:
        if table.delimiter == "," and row["points"].lstrip("-").isdigit() and _spills(row):
            raise row.refusal("is that a decimal comma? Write 7.5, or put it in quotation marks.")
        override = _read_row(row, directory, rubric)
        if problem := out_of_range(override, rubric):
            raise row.refusal(problem)
        if decided.setdefault((override.student, override.item), override) != override:
            raise row.refusal(f"an earlier row already decides {override.item} for this student.")
    return list(decided.values())


def _spills(row: Row) -> bool:
    following = row.cells[row.columns["points"] + 1 :]
    return bool(following) and following[0].isdigit()


def _read_row(row: Row, directory: Directory, rubric: Rubric) -> Override:
    student = directory.find(row["student"])
    if student is None:
        raise row.refusal(f"unknown student {row['student']!r}; write them as grades.csv does.")
    typed, points = fold(row["item"]), row.number("points")
    item = next((item.id for item in rubric.items if fold(item.id) == typed), row["item"])
    if typed in _DEDUCTIONS:
        if typed == "total" and points > 0:
            raise row.refusal(f"the total cannot be set. To deduct, write {DEDUCTION} as the item.")
        item, points = DEDUCTION, abs(points)
    return Override(student, item, points, printable(row["comment"]))


def out_of_range(override: Override, rubric: Rubric) -> str | None:
    maxima = {item.id: item.points for item in rubric.items} | {DEDUCTION: rubric.maximum}
    if override.item not in maxima:
        return f"unknown item {override.item!r}; there are {', '.join(maxima)}."
    maximum = maxima[override.item]
    if not 0 <= override.points <= maximum:
        return f"{override.points:g} points is out of range for {override.item} (0 to {maximum:g})."
    return None
