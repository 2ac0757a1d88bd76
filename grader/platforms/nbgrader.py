"""An nbgrader course folder: reads `submitted/`, and hands the results to its gradebook."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.intake.files import File
from grader.intake.roster import Student, Upload
from grader.intake.students import Submission, wrapper_depth
from grader.platforms.base import Download, Graded, Platform
from grader.records.hand_ins import Sender, Timing
from grader.records.results import Gradesheet

_DUE = """SELECT duedate, extension FROM assignment
    LEFT JOIN submitted_assignment ON assignment_id = assignment.id AND student_id = ?
    WHERE name = ? AND duedate IS NOT NULL"""
_MANUAL = """SELECT student_id, base_cell.name, manual_score / max_score FROM grade
    JOIN base_cell ON base_cell.id = cell_id JOIN grade_cells ON grade_cells.id = cell_id
    JOIN submitted_notebook AS notebook ON notebook.id = grade.notebook_id
    JOIN submitted_assignment AS submission ON submission.id = notebook.assignment_id
    JOIN assignment ON assignment.id = submission.assignment_id
    WHERE assignment.name = ? AND manual_score IS NOT NULL AND max_score > 0"""


class Nbgrader(Platform):
    key = "nbgrader"
    name = "nbgrader course"

    def recognise(self, files: Sequence[File], is_certain: bool) -> Download | None:
        depth = wrapper_depth(files)  # a course inside one student's folder is just their work
        levels = [f.parts.index("submitted") for f in files if "submitted" in f.parts[: depth + 1]]
        if not levels:
            return None
        level, name = levels[0], self.lab.name
        places = [(file, file.parts[level:]) for file in files]
        is_course = any(p == ("gradebook.db",) or p[1:3].count(name) for _, p in places)
        if not (is_course or is_certain):
            return None
        submissions: dict[str, Submission] = {}
        strays, ignored = [], []
        for file, place in places:
            if place[0] != "submitted":  # the solutions in source/ above all
                ignored += ["outside submitted/"] * file.is_notebook
            elif len(place) == 2:
                strays += [replace(file, parts=place[1:])] * bool(place[1])
            elif len(place) > 3 and not self._is_this_lab(place[2]):
                ignored += [f"in the assignment {place[2]}"] * file.is_notebook
            elif len(place) > 3 or file.is_notebook or file.is_zip:
                submitted = Path(file.path).parents[len(place) - 2 - (not place[-1])]
                folder = submitted / place[1] / (place[2] if len(place) > 3 else name)
                new = Submission(student=place[1], handle="" if file.members else str(folder))
                submissions.setdefault(place[1], new).files.append(file)
        for each in submissions.values():
            each.timing = _timing(Path(each.handle), name) if each.handle else None
        return Download(self, list(submissions.values()), strays, ignored)

    def _is_this_lab(self, folder: str) -> bool:
        """Hand-ins that were put there by hand may have the name in another spelling."""
        folder, name = folder.casefold(), self.lab.name.casefold()
        is_misspelt = not any(map(str.isdigit, folder)) and get_close_matches(
            folder, [name], 1, 0.8
        )
        return folder == name or bool(is_misspelt)

    def scores(self, senders: Iterable[Sender]) -> dict[str, dict[str, float]]:
        folders = {each.student: Path(each.handle) for each in senders if each.handle}
        courses = {folder.parents[2] for folder in folders.values()}
        tables = {course: _query(course, _MANUAL, self.lab.name) for course in courses}
        found: dict[Path, dict[str, float]] = defaultdict(dict)
        for course, rows in tables.items():
            for student, item, share in rows or []:
                found[course / "submitted" / student][item] = share
        return {k: found[f.parent] for k, f in folders.items() if tables[f.parents[2]] is not None}

    def handle_for(self, student: Student, partner: Sender) -> str:
        is_folder_name = re.fullmatch(r"\w[\w .@+-]*", student.id)
        submitted = Path(partner.handle).parent.parent
        return (
            str(submitted / student.id / self.lab.name) if partner.handle and is_folder_name else ""
        )

    def send_back(self, graded: Sequence[Graded], sheet: Gradesheet, has_table: bool) -> Upload:
        from grader.platforms.gradebook import fill_gradebook  # nbgrader is slow to import

        courses: dict[Path, list[Graded]] = {}
        for each in graded:
            courses.setdefault(Path(each.sender.handle).parents[2], []).append(each)
        filled = (fill_gradebook(c, self.lab.name, own, sheet) for c, own in courses.items())
        return sum(filled, Upload())


def _timing(folder: Path, assignment: str) -> Timing | None:
    """From the hand-in's time stamp, the assignment's due date and the student's extension."""
    from grader.platforms.course_files import read_time

    if not (time := read_time(folder)):
        return None
    for due, extension in _query(folder.parents[2], _DUE, folder.parent.name, assignment) or []:
        # SQLAlchemy stores a span of time as that long after 1970.
        granted = datetime.fromisoformat(extension or "1970-01-01") - datetime(1970, 1, 1)
        late = time - datetime.fromisoformat(due) - granted
        return Timing(max(0.0, late.total_seconds()), str(time))
    return Timing(0, str(time))


def _query(course: Path, statement: str, *parameters: str) -> list[Any] | None:
    """None if the gradebook cannot be read. That is reported when it is to be filled."""
    if (database := course / "gradebook.db").exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(database)) as db:
            return db.execute(statement, parameters).fetchall()
    return None
