"""Enters results into an nbgrader course, as `nbgrader autograde` would.

nbgrader's Gradebook commits after every row, so this writes to its tables in one transaction.
"""

import html
import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from nbgrader.utils import parse_utc
from sqlalchemy.dialects.sqlite import insert

from grader.common.words import LANGUAGES, say
from grader.definition.cells import ANSWER, grade_id
from grader.intake.roster import Upload
from grader.platforms.base import Graded
from grader.records.results import Gradesheet, ItemResult, Result

_TABLES = api.Base.metadata.tables
_MARK = "smoothing_lab_copy"


def fill_gradebook(
    course: Path, assignment: str, graded: Sequence[Graded], sheet: Gradesheet
) -> Upload:
    database = course / "gradebook.db"
    if not database.exists():
        return Upload(remarks=[f"There is no {database} to fill."])
    engine = sql.create_engine(sql.URL.create("sqlite", database=str(database)))
    try:
        with engine.begin() as db:
            notebook, manual = _enter(db, assignment, graded, sheet)
            for each in graded:
                _write_copy(course, notebook, each)
    except (sql.exc.SQLAlchemyError, OSError, LookupError) as error:
        cause = getattr(error, "orig", error)
        return Upload(remarks=[f"{database} was not filled: {cause}"], has_failed=True)
    finally:
        engine.dispose()
    remarks = [f"Students entered in {database}: {len(graded)}."]
    if manual:
        remarks.append(f"{manual} manual scores there still win; grades.csv does not show them.")
    step = f"in {course}, run `nbgrader export` or `nbgrader generate_feedback {assignment}`"
    return Upload({}, remarks, [step])


def _enter(
    db: sql.Connection, assignment: str, graded: Sequence[Graded], sheet: Gradesheet
) -> tuple[str, int]:
    """Returns the notebook's name and the number of manual scores."""

    def rows(table: str, **where: str) -> list[Any]:
        return list(db.execute(sql.select(_TABLES[table]).filter_by(**where)))

    def upsert(table: str, keys: Sequence[str], values: list[dict[str, Any]]) -> None:
        statement = insert(_TABLES[table])
        updates = {column: statement.excluded[column] for column in values[0]}
        db.execute(statement.on_conflict_do_update(keys, set_=updates), values)

    assignments = rows("assignment", name=assignment)
    notebooks = rows("notebook", assignment_id=assignments[0].id) if assignments else []
    if len(notebooks) != 1:
        raise LookupError(f"it needs the assignment {assignment} with one notebook.")
    [notebook] = notebooks
    cells = {(cell.type, cell.name): cell.id for cell in rows("base_cell", notebook_id=notebook.id)}
    if {name for kind, name in cells if kind == "GradeCell"} != {item.id for item in sheet.items}:
        raise LookupError("its graded cells are not the rubric's items; release the course again.")
    maxima = {cell.id: cell.max_score for cell in rows("grade_cells")}

    results = {Path(each.submission.handle).parent.name: each for each in graded}
    upsert("student", ["id"], [{"id": student} for student in results])
    owner = {"assignment_id": notebook.assignment_id}
    stamps = [owner | {"student_id": k, "timestamp": _time(each)} for k, each in results.items()]
    upsert("submitted_assignment", ["assignment_id", "student_id"], stamps)
    sent = {
        r.id: results[r.student_id]
        for r in rows("submitted_assignment", **owner)
        if r.student_id in results
    }

    scale = sum(maxima[cells["GradeCell", info.id]] for info in sheet.items) / sheet.maximum
    keys = ["notebook_id", "assignment_id"]
    upsert(
        "submitted_notebook",
        keys,
        [{"notebook_id": notebook.id, "assignment_id": key} for key in sent],
    )
    grades, comments, penalties = [], [], []
    for row in rows("submitted_notebook", notebook_id=notebook.id):
        if not (each := sent.get(row.assignment_id)):
            continue
        result = each.result
        for item, info in zip(result.items, sheet.items, strict=True):
            cell = cells["GradeCell", item.id]
            score = round(item.points * maxima[cell] / (info.points or 1), 6)
            flags = {"auto_score": score, "needs_manual_grade": result.status == "review"}
            grades.append({"notebook_id": row.id, "cell_id": cell} | flags)
        remarks = {item.id + ANSWER: _comment(item, result, sheet) for item in result.items}
        comments += [
            {"notebook_id": row.id, "cell_id": cell, "auto_comment": remarks.get(name)}
            for (kind, name), cell in cells.items()
            if kind == "SolutionCell"
        ]
        deducted = scale * (sum(item.points for item in result.items) - (result.total or 0))
        if result.deductions or each.had_deduction:  # else a penalty there is nbgrader's own
            penalty = {"late_submission_penalty": round(deducted, 6)}
            penalties.append({key: getattr(row, key) for key in keys} | penalty)
    upsert("grade", ["cell_id", "notebook_id"], grades)
    upsert("comment", ["cell_id", "notebook_id"], comments)
    if penalties:
        upsert("submitted_notebook", keys, penalties)
    table = _TABLES["grade"]
    is_manual = table.c.manual_score.is_not(None) & table.c.cell_id.in_(list(cells.values()))
    return notebook.name, db.scalar(sql.select(sql.func.count()).where(is_manual)) or 0


def _time(graded: Graded) -> datetime | None:
    try:
        stamp: datetime = parse_utc(
            Path(graded.submission.handle, "timestamp.txt").read_text().strip()
        )
    except (OSError, ValueError, OverflowError):
        return None
    return stamp


def _comment(item: ItemResult, result: Result, sheet: Gradesheet) -> str | None:
    """nbgrader's feedback page does not escape comments, so they hold nothing of the student's."""
    language = result.language or LANGUAGES[0]
    info = next(info for info in sheet.items if info.id == item.id)
    if item.override:
        return html.escape(item.override)
    if item.mistake:
        return sheet.mistakes[item.mistake][language]
    if info.revisit and item.points < info.points:
        return f"{say('page', 'revisit')[language]} {info.revisit[language]}"
    return None


def _write_copy(course: Path, name: str, graded: Graded) -> None:
    """The released notebook with the student's answers in it, for formgrader and feedback.

    Their own file will not do: nbgrader stops at cell metadata that we can do without.
    """
    folder = (
        course / "autograded" / Path(graded.submission.handle).relative_to(course / "submitted")
    )
    copy, stamp = folder / f"{name}.ipynb", folder / "timestamp.txt"
    time = _time(graded)
    is_current = stamp.exists() and parse_utc(stamp.read_text().strip() or None) == time
    if copy.exists() and _MARK.encode() not in copy.read_bytes() and (is_current or not time):
        return  # nbgrader's own copy of this submission, which has outputs too
    notebook = json.loads((course / "release" / folder.name / copy.name).read_bytes())
    answers = {item.id + ANSWER: item.answer for item in graded.result.items if item.answer}
    for cell in notebook["cells"]:
        cell["source"] = (
            "" if grade_id(cell) == "helpers" else answers.get(grade_id(cell), cell["source"])
        )
    notebook["metadata"][_MARK] = True
    folder.mkdir(parents=True, exist_ok=True)
    copy.write_text(json.dumps(notebook), "utf-8")
    if time:
        stamp.write_text(f"{time} UTC")
