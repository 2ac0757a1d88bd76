"""An nbgrader course folder: reads `submitted/`, and hands the results to its gradebook."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path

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
        for submission in submissions.values():
            submission.timing = (
                _timing(Path(submission.handle), name) if submission.handle else None
            )
        return Download(self, list(submissions.values()), strays, ignored)

    def _is_this_lab(self, folder: str) -> bool:
        """Hand-ins that were put there by hand may have the name in another spelling."""
        folder, name = folder.casefold(), self.lab.name.casefold()
        is_misspelt = not any(map(str.isdigit, folder)) and get_close_matches(
            folder, [name], 1, 0.8
        )
        return folder == name or bool(is_misspelt)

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

    database = folder.parents[2] / "gradebook.db"
    if not (time := read_time(folder)) or not database.exists():
        return None
    with suppress(sqlite3.Error), closing(sqlite3.connect(database)) as db:
        for due, extension in db.execute(_DUE, (folder.parent.name, assignment)):
            # SQLAlchemy stores a span of time as that long after 1970.
            granted = datetime.fromisoformat(extension or "1970-01-01") - datetime(1970, 1, 1)
            late = time - datetime.fromisoformat(due) - granted
            return Timing(max(0.0, late.total_seconds()), str(time))
    return None
