"""One run of `grade`: adds hand-ins and decisions to the record, and writes the results."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from grader.common.errors import Refusal
from grader.common.words import printable
from grader.course import inputs
from grader.course.batches import Batch, add_batch, add_worksheet, name_mailed_files
from grader.course.deciding import decide
from grader.course.decisions import Merge, merge, shown
from grader.course.folder import replace_files
from grader.course.grades import Grades, enrol
from grader.course.overrides import Students, read_overrides
from grader.course.publishing import Published, render
from grader.course.staleness import Conditions
from grader.course.store import locked, now, read_record
from grader.definition.lab import Lab
from grader.intake.hand_in import open_hand_ins
from grader.marking.workers import mark_all
from grader.outputs.pages import feedback_text
from grader.outputs.summary import counted, ignored_notebooks, listed, moved_files, summary
from grader.platforms.base import Platform
from grader.platforms.find import Found, find_class, platform_for
from grader.records.hand_ins import HandIn
from grader.records.marks import Marks, Status
from grader.records.record import Record
from grader.records.results import Gradesheet
from grader.runner.launch import Sandbox


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path]
    out: Path
    sandbox: Sandbox
    lab: Path | None = None
    rubric: Path | None = None
    roster: Path | None = None
    overrides: Sequence[Path] = ()
    platform: str | None = None
    jobs: int | None = None
    show_keys: bool = False
    uploaded: bool = False

    @property
    def own_files(self) -> list[Path]:
        """The instructor's, and so nobody's hand-in."""
        own = self.out, self.lab, self.rubric, self.roster, *self.overrides
        return [path.resolve() for path in own if path]


def grade(request: Request) -> bool:
    """Returns whether the grader itself made no error."""
    if request.out.resolve() in [path.resolve() for path in request.paths]:
        raise Refusal(
            f"The results would lie among the submissions in {request.out}; use another --out."
        )
    with locked(request.out):
        time = now()
        earlier = _open_record(request)
        with inputs.opened_lab(earlier.inputs, request.lab, request.rubric) as lab:
            return _grade(request, lab, earlier, time)


def _grade(request: Request, lab: Lab, earlier: Record, time: datetime) -> bool:
    found = _find(request, lab, earlier)
    roster = inputs.load_roster(earlier.inputs, found.platform, request.roster)
    if found.platform.key != Platform.key:
        names = {k.student: k.name for k in [*earlier.entries.values(), *found.submissions]}
        names |= {key: person.name for key, person in roster.people.items()}
        name_mailed_files(lab, found.submissions, {k: name for k, name in names.items() if name})
    hand_ins = open_hand_ins([each.files for each in found.submissions], lab, request.jobs)
    batch = add_batch(lab, earlier.entries, found.submissions, hand_ins, time)

    given = inputs.remember(earlier.inputs, lab, request.lab, request.rubric, request.roster)
    students = enrol(roster, batch.entries)
    entries = add_worksheet(
        batch, students if request.roster else [], given.roster != earlier.inputs.roster
    )

    for student, scores in found.platform.scores(entries.values()).items():
        entries[student] = replace(entries[student], scores=scores)

    directory = Students(students, {decision.student for decision in earlier.decisions})
    lines = read_overrides(request.overrides, directory, lab.rubric, time)
    merged = merge(earlier.decisions, request.overrides, lines, lab.rubric)

    conditions = Conditions(lab, request.sandbox)
    due = conditions.due(entries, batch.given)
    seen = f"Found: {found.platform.name}. Submissions: {len(hand_ins)}. " if hand_ins else ""
    click.echo(f"{seen}To run: {len(due)}.")
    record = replace(
        earlier,
        inputs=given,
        platform=found.platform.key,
        show_keys=request.show_keys,
        entries=conditions.enter(entries, _mark(request, lab, due)),
        decisions=merged.kept,
        uploaded=earlier.offered if request.uploaded else earlier.uploaded,
    )
    grades = decide(Grades(lab, record, students), merged.new)
    published = render(grades, roster, found.platform)
    moved = replace_files(request.out, published.record, published.files)

    ignored = found.ignored + [reason for each in hand_ins for reason in each.ignored]
    remarks = ignored_notebooks(ignored) + _remarks(request, grades, batch, merged, published)
    remarks += moved_files(moved) + (_marked_as_uploaded(earlier) if request.uploaded else [])
    said = summary(published.sheet, earlier.offered, published.upload, remarks, request.out)
    click.echo(printable("\n".join([*_sole_feedback(published.sheet, batch), *said])))
    results = published.sheet.results
    return not published.upload.has_failed and all(each.status != Status.ERROR for each in results)


def _open_record(request: Request) -> Record:
    stored = read_record(request.out, request.lab, request.rubric)
    if not stored and (request.uploaded or not request.paths):
        raise Refusal(f"{request.out} holds no results yet; give the submissions as a PATH first.")
    return stored or Record()


def _find(request: Request, lab: Lab, earlier: Record) -> Found:
    """The submissions, with the platform of the whole course."""
    known = platform_for(earlier.platform, lab)
    if not request.paths:
        return Found(known, [], [])
    excluded = [*request.own_files, lab.folder]
    found = find_class(lab, request.paths, excluded, request.platform)
    if found.platform.key == Platform.key:
        return Found(known, found.submissions, found.ignored)
    if known.key not in (Platform.key, found.platform.key):
        raise Refusal(
            f"{request.out} holds a {known.name}, but this looks like a {found.platform.name}. "
            "Use another --out, or say --platform."
        )
    return found


def _mark(request: Request, lab: Lab, hand_ins: Mapping[str, HandIn]) -> dict[str, Marks]:
    secrets = [*request.paths, *request.own_files]
    marked = mark_all(lab, hand_ins, request.sandbox, secrets, request.jobs)
    options: dict[str, Any] = {"file": sys.stderr, "hidden": not (sys.stderr.isatty() and hand_ins)}
    progress = click.progressbar(marked, len(hand_ins), "Grading", show_pos=True, **options)
    with closing(marked), progress:
        return dict(progress)


def _marked_as_uploaded(earlier: Record) -> list[str]:
    """Names the last decision, as a tutor may have made one after the files were taken."""
    last = [f"The last decision in them is {shown(each)}." for each in earlier.decisions[-1:]]
    return [" ".join(["Marked as uploaded: the files as they were before this run.", *last])]


def _sole_feedback(sheet: Gradesheet, batch: Batch) -> list[str]:
    """The page of the one student in a batch of one."""
    students = [student for student, _ in batch.given] if len(batch.given) == 1 else []
    return [feedback_text(result, sheet) for result in sheet.results if result.student in students]


def _remarks(
    request: Request, grades: Grades, batch: Batch, merged: Merge, published: Published
) -> list[str]:
    record, given = published.record, {student for student, _ in batch.given}
    late = sum(result.is_late for result in published.sheet.results)
    rule = "" if grades.lab.rubric.course.late else " (the rubric has no late rule)"
    old = [key for key, entry in record.entries.items() if not entry.versions[-1].hand_in]
    kept = record.entries.keys() & set(grades.in_course) - given
    unused = [d for d in published.sheet.decisions or [] if d.student not in grades.students]
    return [
        *counted("Students kept from earlier runs", len(kept) if given else 0),
        *listed("With a new hand-in", batch.replaced),
        *listed("Given an older hand-in again, which changes nothing", batch.superseded),
        *counted("Marked by 0.1.0, and not regraded until their files are given", len(old)),
        *listed("Not in the course", sorted(grades.students.keys() - set(grades.in_course))),
        *counted(f"Handed in late{rule}", late),
        *counted("Overrides kept from the last run", len(merged.kept)),
        *[f"New overrides: {len(merged.new)}."] * bool(request.overrides),
        *merged.remarks,
        *(f"Kept, but its student is not here: {shown(decision)}" for decision in unused),
        *inputs.lab_remarks(record.inputs),
        *grades.lab.remarks,
    ]
