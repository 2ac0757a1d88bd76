"""Enters results into an nbgrader course, as `nbgrader autograde` would.

nbgrader's Gradebook commits after every row, so this writes to its tables in one transaction.
"""

import html
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.dialects.sqlite import insert

from grader.common.words import LANGUAGES, say
from grader.definition.cells import ANSWER
from grader.intake.roster import Upload
from grader.platforms.base import Graded
from grader.platforms.course_files import submission_time, write_student_files
from grader.records.results import Gradesheet, ItemResult, Result

_TABLES = api.Base.metadata.tables


def fill_gradebook(
    course: Path, assignment: str, graded: Sequence[Graded], sheet: Gradesheet
) -> Upload:
    database = course / "gradebook.db"
    if not database.exists():
        return Upload(remarks=[f"There is no {database} to fill."])
    scored = [each for each in graded if each.result.total is not None]
    engine = sql.create_engine(sql.URL.create("sqlite", database=str(database)))
    try:
        with engine.begin() as db:
            notebook = _enter(db, assignment, scored, sheet)
            for each in graded:
                write_student_files(course, assignment, notebook, each)
    except (sql.exc.SQLAlchemyError, OSError, LookupError) as error:
        cause = getattr(error, "orig", error)
        return Upload(remarks=[f"{database} was not filled: {cause}"], has_failed=True)
    finally:
        engine.dispose()
    remarks = [f"Students entered in {database}: {len(scored)}."]
    if manual := sum(len(each.sender.scores) for each in scored):
        remarks.append(f"{manual} manual scores there count in these results too.")
    step = (
        f"in {course}, run `nbgrader export` or `nbgrader generate_feedback {assignment} --force`"
    )
    return Upload({}, remarks, [step])


def _enter(db: sql.Connection, assignment: str, graded: Sequence[Graded], sheet: Gradesheet) -> str:
    """Returns the notebook's name."""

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

    if not graded:
        return str(notebook.name)
    results = {Path(each.sender.handle).parent.name: each for each in graded}
    upsert("student", ["id"], [{"id": student} for student in results])
    owner = {"assignment_id": notebook.assignment_id}
    stamps = [
        owner | {"student_id": k, "timestamp": submission_time(each)} for k, each in results.items()
    ]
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
            # A manual score stands beside the automatic one, and can be taken back.
            points = item.automatic or 0 if item.id in each.sender.scores else item.points
            score = round(points * maxima[cell] / (info.points or 1), 6)
            flags = {"auto_score": score, "needs_manual_grade": result.status == "review"}
            grades.append({"notebook_id": row.id, "cell_id": cell} | flags)
        remarks = {item.id: _comment(item, result, sheet) for item in result.items}
        comments += [
            {
                "notebook_id": row.id,
                "cell_id": cell,
                "auto_comment": remarks.get(name.removesuffix(ANSWER)),
            }
            for (kind, name), cell in cells.items()
            if kind == "SolutionCell"
        ]
        deducted = scale * (sum(item.points for item in result.items) - (result.total or 0))
        # Otherwise a penalty there is nbgrader's own.
        if result.total != result.subtotal or each.had_deduction:
            penalty = {"late_submission_penalty": round(deducted, 6)}
            penalties.append({key: getattr(row, key) for key in keys} | penalty)
    upsert("grade", ["cell_id", "notebook_id"], grades)
    upsert("comment", ["cell_id", "notebook_id"], comments)
    if penalties:
        upsert("submitted_notebook", keys, penalties)
    return str(notebook.name)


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
