"""Makes a record from the results of 0.1.0, which have marks and overrides but no notebooks."""

from datetime import datetime

import msgspec
from msgspec.structs import asdict, replace

from grader.common.digest import digest
from grader.common.words import number
from grader.course.decisions import answer_basis
from grader.course.grades import BY_OVERRIDES, MISSING
from grader.definition.lab import Lab
from grader.intake.files import File
from grader.platforms.base import LATE, Platform
from grader.platforms.find import PLATFORMS
from grader.records.marks import ItemMarks, Marks, Status
from grader.records.record import Decision, Entry, Inputs, Record, Sent, Version
from grader.records.results import Gradesheet, Override, Result

OLD_SOURCE = "results.json of 0.1.0"


def old_inputs(sheet: Gradesheet, lab: Lab) -> Inputs:
    """Of its rubric, only the points are known. The weights and limits are taken from `lab`."""
    points = {info.id: info.points for info in sheet.items}
    if points.keys() != {item.id for item in lab.items}:
        return Inputs()
    items = [replace(item, points=points[item.id]) for item in lab.rubric.items]
    rubric = {"items": items, "limits": lab.rubric.limits}
    return Inputs(rubric=msgspec.json.encode(rubric), is_rubric_given=items != lab.rubric.items)


def migrate(sheet: Gradesheet, lab: Lab, time: datetime) -> Record:
    platform = next((each for each in PLATFORMS if each.name == sheet.platform), Platform)(lab)
    points = {info.id: info.points for info in sheet.items}
    results = {result.student: result for result in sheet.results}
    answers = {(r.student, item.id): item for r in sheet.results for item in r.items}

    def basis(old: Override) -> list[str]:
        """The helpers were not stored, so only the answer itself can be compared."""
        return answer_basis(answers.get((old.student, old.item)))[:1] if old.item in points else []

    decisions = [
        Decision(
            student=old.student,
            item=old.item,
            value=number(old.points),
            comment=old.comment,
            time=time,
            sources=[OLD_SOURCE],
            basis=basis(old),
            out_of=points.get(old.item),
        )
        for old in sheet.overrides
    ]
    return Record(
        inputs=old_inputs(sheet, lab),
        platform=platform.key,
        entries={key: _entry(each, platform, points, time) for key, each in results.items()},
        decisions=decisions,
        offered={key: Sent(each.total, sheet.maximum, "") for key, each in results.items()},
        deducted=[key for key, each in results.items() if each.deductions],
    )


def _entry(result: Result, platform: Platform, points: dict[str, float], time: datetime) -> Entry:
    marks = _marks(result, platform.lab, points)
    is_late = any("late, says" in note.lower() for note in result.notes)
    version = Version(
        content=digest(marks),
        received=time,
        hand_in=None,
        marks=marks,
        timing=LATE if is_late else None,
    )
    names = filter(None, [result.graded_file, *result.files])
    senders = (platform.identify(File("", (), tuple(name.split("/")))) for name in names)
    entry = Entry(student=result.student, name=result.name, versions=[version])
    for sender in filter(None, senders):
        return replace(entry, handle=sender.handle, logins=sender.logins, team=sender.team)
    return entry


def _marks(result: Result, lab: Lab, points: dict[str, float]) -> Marks:
    rubric, items = {item.id: item.rubric for item in lab.items}, []
    for item in [item for item in result.items if item.checks]:
        fields = {k: v for k, v in asdict(item).items() if k in ItemMarks.__struct_fields__}
        found = replace(ItemMarks(**fields), out_of=points[item.id])
        if item.override is not None and item.id in rubric:  # which replaced the automatic score
            held = [name for name in rubric[item.id].checks if item.checks.get(name)]
            found = replace(found, points=replace(rubric[item.id], points=found.out_of).score(held))
        items.append(found)
    status, notes = result.status, [note for note in result.notes if note != BY_OVERRIDES]
    if status == Status.REVIEW and not items:
        status = Status.MISSING if MISSING in notes else Status.ERROR
        status = Status.UNREADABLE if result.cause else status
    return Marks(
        status=status,
        reasons=notes if status == Status.REVIEW else [],
        notes=[] if status == Status.REVIEW else notes,
        cause=result.cause,
        language=result.language,
        files=result.files,
        graded_file=result.graded_file,
        items=items,
    )
