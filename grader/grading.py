"""One run of `grade`: find the class, mark it, apply roster and overrides, write the outputs."""

import os
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import click
import msgspec

from grader.common.errors import Refusal
from grader.common.words import printable
from grader.course.decisions import current_overrides
from grader.course.folder import RECORD, earlier_record, replace_files
from grader.course.grades import make_record
from grader.definition.lab import load_lab
from grader.intake.roster import Person, Roster, Upload
from grader.intake.students import Submission
from grader.marking.workers import Setup, mark_all
from grader.outputs.pages import feedback_page, feedback_text, report_page
from grader.outputs.summary import summary
from grader.outputs.tables import as_csv, as_xlsx, grade_table
from grader.platforms import Graded, read_roster
from grader.platforms.find import find_class
from grader.records.results import Record, Result


@dataclass
class Request:
    paths: Sequence[Path]
    out: Path
    setup: Setup
    roster: Path | None = None
    overrides: Path | None = None
    show_keys: bool = False
    also_write: dict[str, bytes] = field(default_factory=dict)


def grade(request: Request) -> bool:
    """Returns whether the grader itself made no error."""
    out, setup = request.out, request.setup
    _check_out(out, request.paths)
    lab = load_lab(setup.rubric)
    own = [
        path.resolve() for path in (out, request.roster, request.overrides, setup.rubric) if path
    ]
    platform, submissions = find_class(request.paths, set(own))
    roster = read_roster(request.roster, platform) if request.roster else Roster([])
    owners = roster.match(submissions)
    absent = roster.absent(owners)
    earlier = earlier_record(out)
    students = [*owners, *absent]
    overrides, remarks = current_overrides(request.overrides, earlier, students, lab.rubric)

    click.echo(f"Found: {platform.name}. Submissions: {len(submissions)}.")
    results = _mark(submissions, replace(setup, secrets=[*request.paths, *own]))
    for submission, result in zip(submissions, results, strict=True):
        _annotate(result, submission, owners[result.student] if request.roster else None)
    for student, person in absent.items():
        notes = ["On the roster, but no submission was found."]
        results.append(Result(student=student, name=person.name, status="missing", notes=notes))
        owners[student] = [person]
    record = make_record(lab, platform.name, results, overrides, request.show_keys)

    files = {result.page: feedback_page(result, record) for result in results if result.page}
    totals = {p: r.total for r in results if r.total is not None for p in owners[r.student]}
    upload = roster.fill_in(totals, record.maximum)
    deducted = {r.student for r in (earlier.results if earlier else []) if r.deductions}
    graded = [
        Graded(submission, result, files[result.page], result.student in deducted)
        for submission, result in zip(submissions, results, strict=False)
        if submission.handle and result.total is not None
    ]
    upload.add(platform.send_back(graded, record, has_table=bool(upload.files)))
    kept = replace_files(out, files | _class_files(record, upload) | request.also_write)
    upload.remarks += remarks + [f"Moved a file that was edited or not ours to {p}" for p in kept]

    if len(results) == 1:
        click.echo(feedback_text(results[0], record))
    click.echo(printable("\n".join(summary(record, earlier, upload, out))))
    return not upload.has_failed and all(result.status != "error" for result in results)


def _check_out(out: Path, paths: Sequence[Path]) -> None:
    if out.resolve() in [path.resolve() for path in paths]:
        raise Refusal(f"The results would lie among the submissions in {out}; use another --out.")
    existing = next(path for path in (out.resolve(), *out.resolve().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise Refusal(f"The results cannot be written to {out}; use another --out.")


def _mark(submissions: Sequence[Submission], setup: Setup) -> list[Result]:
    shown: dict[str, Any] = {"file": sys.stderr, "hidden": not sys.stderr.isatty()}
    with (
        closing(mark_all(submissions, setup)) as marked,
        click.progressbar(marked, len(submissions), "Grading", show_pos=True, **shown) as progress,
    ):
        return [result for _, result in sorted(progress, key=lambda pair: pair[0])]


def _annotate(result: Result, submission: Submission, people: list[Person] | None) -> None:
    if submission.is_late:
        result.notes.append("Handed in late, says the platform.")
    if people == []:
        result.flag("Matches nobody on the roster.")
    elif people:
        result.notes += dict.fromkeys(person.note for person in people if person.note)
        if len(people) == 1 and people[0].student == result.student:
            result.name = people[0].name or result.name
        else:
            result.name = "; ".join(person.name or person.student for person in people)


def _class_files(record: Record, upload: Upload) -> dict[str, bytes]:
    table = grade_table(record)
    return {
        "grades.csv": as_csv(table),
        "grades.xlsx": as_xlsx(table),
        "report.html": report_page(record),
        RECORD: msgspec.json.format(msgspec.json.encode(record), indent=1),
        **{f"upload/{name}": data for name, data in upload.files.items()},
    }
