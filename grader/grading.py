"""One run of `grade`, from the files that were handed in to the results folder."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import msgspec

from grader.common.errors import Refusal
from grader.common.words import printable
from grader.course.decisions import current_overrides
from grader.course.folder import RESULTS, earlier_sheet, replace_files
from grader.course.grades import grade_class
from grader.definition.lab import Lab
from grader.intake.hand_in import open_hand_in
from grader.intake.roster import Roster, Student, Upload
from grader.intake.students import Submission
from grader.marking.workers import mark_all
from grader.outputs.pages import feedback_page, feedback_text, report_page
from grader.outputs.summary import ignored_notebooks, summary
from grader.outputs.tables import as_csv, as_xlsx, grade_table
from grader.platforms.base import Graded, Platform
from grader.platforms.find import find_class, read_roster
from grader.records.hand_ins import HandIn
from grader.records.marks import Marks, Status
from grader.records.results import Gradesheet
from grader.runner.launch import Sandbox


@dataclass(frozen=True)
class Request:
    lab: Lab
    paths: Sequence[Path]
    out: Path
    sandbox: Sandbox
    jobs: int | None = None
    platform: str | None = None
    roster: Path | None = None
    overrides: Path | None = None
    show_keys: bool = False
    also_write: dict[str, bytes] = field(default_factory=dict)

    @property
    def own_files(self) -> list[Path]:
        """The instructor's, and so nobody's hand-in."""
        own = self.out, self.roster, self.overrides, self.lab.rubric_path, self.lab.folder
        return [path.resolve() for path in own if path]


def grade(request: Request) -> bool:
    """Returns whether the grader itself made no error."""
    lab, out = request.lab, request.out
    _check_out(out, request.paths)
    found = find_class(lab, request.paths, request.own_files, request.platform)
    platform, submissions = found.platform, found.submissions
    roster = read_roster(request.roster, platform) if request.roster else Roster([])
    students = roster.enrol(submissions)
    earlier = earlier_sheet(out)
    ids = [student.id for student in students]
    overrides, remarks = current_overrides(request.overrides, earlier, ids, lab.rubric)
    click.echo(f"Found: {platform.name}. Submissions: {len(submissions)}.")

    hand_ins = {each.student: open_hand_in(each.files, lab) for each in submissions}
    ignored = found.ignored + [reason for each in hand_ins.values() for reason in each.ignored]
    marks = _mark(request, hand_ins)
    sheet = grade_class(lab, platform.name, students, marks, overrides, request.show_keys)
    pages = {result.page: feedback_page(result, sheet) for result in sheet.results if result.page}
    table = _fill_in(roster, students, sheet)
    upload = table + _send_back(platform, submissions, sheet, earlier, pages, bool(table.files))
    kept = replace_files(out, pages | _class_files(sheet, upload) | request.also_write)

    if len(sheet.results) == 1:
        click.echo(feedback_text(sheet.results[0], sheet))
    moved = [f"Moved a file that was edited or not ours to {path}" for path in kept]
    click.echo(
        printable(
            "\n".join(
                summary(sheet, earlier, upload, ignored_notebooks(ignored) + remarks + moved, out)
            )
        )
    )
    return not upload.has_failed and all(each.status != Status.ERROR for each in sheet.results)


def _check_out(out: Path, paths: Sequence[Path]) -> None:
    if out.resolve() in [path.resolve() for path in paths]:
        raise Refusal(f"The results would lie among the submissions in {out}; use another --out.")
    existing = next(path for path in (out.resolve(), *out.resolve().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise Refusal(f"The results cannot be written to {out}; use another --out.")


def _mark(request: Request, hand_ins: Mapping[str, HandIn]) -> dict[str, Marks]:
    secrets = [*request.paths, *request.own_files]
    marked = mark_all(request.lab, hand_ins, request.sandbox, secrets, request.jobs)
    shown: dict[str, Any] = {"file": sys.stderr, "hidden": not sys.stderr.isatty()}
    progress = click.progressbar(marked, len(hand_ins), "Grading", show_pos=True, **shown)
    with closing(marked), progress:
        return dict(progress)


def _fill_in(roster: Roster, students: Sequence[Student], sheet: Gradesheet) -> Upload:
    people = {student.id: student.people for student in students}
    totals = {p: r.total for r in sheet.results if r.total is not None for p in people[r.student]}
    return roster.fill_in(totals, sheet.maximum) if totals else Upload()


def _send_back(
    platform: Platform,
    submissions: Sequence[Submission],
    sheet: Gradesheet,
    earlier: Gradesheet | None,
    pages: Mapping[str, bytes],
    has_table: bool,
) -> Upload:
    handled = {submission.student: submission for submission in submissions if submission.handle}
    deducted = {r.student for r in (earlier.results if earlier else []) if r.deductions}
    graded = [
        Graded(handled[result.student], result, pages[result.page], result.student in deducted)
        for result in sheet.results
        if result.student in handled and (result.items or result.cause)
    ]
    return platform.send_back(graded, sheet, has_table) if graded else Upload()


def _class_files(sheet: Gradesheet, upload: Upload) -> dict[str, bytes]:
    table = grade_table(sheet)
    return {
        "grades.csv": as_csv(table),
        "grades.xlsx": as_xlsx(table),
        "report.html": report_page(sheet),
        RESULTS: msgspec.json.format(msgspec.json.encode(sheet), indent=1),
        **{f"upload/{name}": data for name, data in upload.files.items()},
    }
