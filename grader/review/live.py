"""The record as the review page holds it: read again when another run has changed it."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import click

from grader.common.errors import Refusal
from grader.common.words import printable
from grader.course import inputs
from grader.course.copies import likely_copies
from grader.course.folder import RECORD, replace_files, write_record
from grader.course.grades import Grades, enrol
from grader.course.overrides import Students
from grader.course.publishing import Published, render
from grader.course.store import locked, read_record
from grader.intake.roster import Roster
from grader.outputs.summary import moved_files
from grader.platforms.base import Platform
from grader.platforms.find import platform_for
from grader.records.results import Copies, Gradesheet

_PATIENCE = 5  # seconds that a tutor waits for another run's lock
_STUDENTS_A_SECOND = 300  # a larger class takes longer to write, so that waits for a longer pause


@dataclass(frozen=True)
class Course:
    """One state of the record."""

    grades: Grades
    roster: Roster
    platform: Platform
    directory: Students

    @cached_property
    def sheet(self) -> Gradesheet:
        return self.grades.sheet(self.platform.name)

    @cached_property
    def copies(self) -> list[Copies]:
        return likely_copies(self.grades)


class LiveRecord:
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.folder = folder
        self._cleanup = cleanup
        self._state = threading.RLock()  # always taken after the folder's lock
        self._writing = threading.Lock()
        self._stamp = self._record_stamp()
        self._course = self._load()
        self._written: tuple[Course, Published] | None = None
        self._changed_at = time.monotonic()

    def current(self) -> Course:
        with self._state:
            if (stamp := self._record_stamp()) != self._stamp:
                self._course, self._stamp = self._load(), stamp
            return self._course

    def change(self, edit: Callable[[Course], Grades]) -> None:
        """The record is on disk when this returns. The other files follow."""
        with locked(self.folder, _PATIENCE), self._state:
            grades = edit(course := self.current())
            write_record(self.folder, grades.record)
            self._course, self._stamp = replace(course, grades=grades), self._record_stamp()
            self._changed_at = time.monotonic()

    @property
    def is_due(self) -> bool:
        """Whether the files are behind, and the tutor has paused."""
        pause = len(self._course.grades.students) / _STUDENTS_A_SECOND
        is_behind = not self._written or self._written[0] is not self._course
        return is_behind and time.monotonic() > self._changed_at + pause

    def publish(self) -> Published:
        """Brings all files up to date. It makes them without a lock, so that no decision waits."""
        with self._writing:
            while not self._written or self._written[0] is not self.current():
                self._changed_at, course = time.monotonic(), self.current()
                made = render(course.grades, course.roster, course.platform)
                with locked(self.folder), self._state:
                    if self.current() is course:
                        moved = replace_files(self.folder, made.record, made.files)
                        course.grades.record = made.record
                        self._written, self._stamp = (course, made), self._record_stamp()
                        for line in moved_files(moved):
                            click.echo(printable(line))
            return self._written[1]

    def _record_stamp(self) -> tuple[int, ...]:
        status = path.stat() if (path := self.folder / RECORD).exists() else None
        return (status.st_ino, status.st_mtime_ns, status.st_size) if status else ()

    def _load(self) -> Course:
        if not (record := read_record(self.folder)):
            raise Refusal(f"{self.folder} holds no results; make them with `grade --out` first.")
        lab = self._cleanup.enter_context(inputs.opened_lab(record.inputs))
        platform = platform_for(record.platform, lab)
        roster = inputs.load_roster(record.inputs, platform)
        students = enrol(roster, record.entries)
        return Course(Grades(lab, record, students), roster, platform, Students(students, ()))
