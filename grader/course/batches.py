"""Adds a batch of hand-ins to the record. Nothing that is in it is ever taken out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePath

from msgspec.structs import replace

from grader.definition.lab import Lab
from grader.intake.names import essence, is_generic, likeness, own_name
from grader.intake.roster import Student
from grader.intake.students import Submission, free_id, likenesses, may_be_the_same
from grader.records.hand_ins import HandIn, Timing
from grader.records.marks import Status
from grader.records.record import Entry, Version


@dataclass
class Batch:
    """The record's entries after a batch, and what the batch was to them."""

    entries: dict[str, Entry]
    given: set[tuple[str, str]] = field(default_factory=set)  # each student with the content
    replaced: list[str] = field(default_factory=list)  # who has a new hand-in beside an old one
    superseded: list[str] = field(default_factory=list)  # whose file was an older one of theirs


def name_mailed_files(
    lab: Lab, submissions: Sequence[Submission], names: Mapping[str, str]
) -> None:
    """Beside a platform's download, a file named after one student takes that student's id."""
    ids = defaultdict(list)
    for student, name in names.items():
        ids[likeness(name, lab)].append(student)
    taken = {submission.student for submission in submissions if submission.origin}
    for submission in [each for each in submissions if each.origin and each.student not in names]:
        fitting = ids[likeness(submission.student, lab)]
        if len(fitting) == 1 and fitting[0] not in taken:
            taken.add(fitting[0])
            submission.student = fitting[0]


def add_batch(
    lab: Lab,
    earlier: Mapping[str, Entry],
    submissions: Sequence[Submission],
    hand_ins: Sequence[HandIn],
    time: datetime,
) -> Batch:
    batch = Batch(dict(earlier))
    namesakes: dict[tuple[str, ...], list[str]] = defaultdict(list)
    lookalikes: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for student in earlier:
        namesakes[_name(student)].append(student)
        lookalikes[likeness(own_name(student), lab)].append(student)
    # A platform's submissions come first, so that a mailed file in the same run replaces one.
    pairs = zip(submissions, hand_ins, strict=True)
    for submission, hand_in in sorted(pairs, key=lambda pair: bool(pair[0].origin)):
        version = Version(
            content=hand_in.content,
            received=time,
            hand_in=hand_in,
            origin=str(PurePath(*submission.origin)) if submission.origin else "",
            timing=submission.timing,
        )
        student = submission.student
        if submission.origin and is_generic(student, lab) and student in earlier:
            # bob/lab.ipynb is bob, unless it is the `lab` of an earlier run.
            student = (
                _owner(batch.entries, [student], version, must_fit=True) or submission.origin[-1]
            )
        # A file's name may be spelt in many ways, and a platform's id in one.
        known = namesakes[_name(student)] if submission.origin else [*{student} & earlier.keys()]
        if owner := _owner(batch.entries, known, version):
            _add_version(batch, batch.entries[owner], submission, version)
        else:
            alike = {k for name in likenesses(submission, lab) for k in lookalikes[name]}
            owner = _add_entry(batch, student, submission, version, sorted({*known, *alike}))
            namesakes[_name(owner)] += [owner] * (not submission.origin)
    return batch


def _name(student: str) -> tuple[str, ...]:
    return essence(own_name(student))


def _owner(
    entries: Mapping[str, Entry], known: list[str], new: Version, must_fit: bool = False
) -> str | None:
    """Of the students with this name: who has this content or folder, or else the only one."""
    for fits in (lambda old: old.content == new.content, lambda old: old.origin == new.origin):
        if fitting := [student for student in known if any(map(fits, entries[student].versions))]:
            return fitting[0]
    return known[0] if len(known) == 1 and not must_fit else None


def _add_entry(
    batch: Batch, student: str, sender: Submission, version: Version, namesakes: list[str]
) -> str:
    key, doubts = free_id(student, batch.entries), sender.reasons + may_be_the_same(namesakes)
    batch.entries[key] = _with_sender(
        Entry(student=key, versions=[replace(version, doubts=doubts)]), sender
    )
    batch.given.add((key, version.content))
    return key


def _add_version(batch: Batch, entry: Entry, sender: Submission, new: Version) -> None:
    # 0.1.0 kept rows for missing students, and those are no hand-ins.
    versions = [
        old for old in entry.versions if not old.marks or old.marks.status != Status.MISSING
    ]
    index = {old.content: n for n, old in enumerate(versions)}.get(new.content)
    if index is not None and not (versions[index + 1 :] and _is_new_upload(new, versions)):
        versions[index] = _with_timing(replace(versions[index], is_outdated=False), new.timing)
        batch.superseded += [entry.student] * (index < len(versions) - 1)
    else:
        index, doubts = len(versions), _doubts(entry, sender, new)
        batch.replaced += [entry.student] * any(old.hand_in for old in versions)
        versions.append(replace(new, doubts=doubts))
    entry = replace(entry, versions=versions)
    is_latest_upload = not sender.origin and all(later.origin for later in versions[index + 1 :])
    batch.entries[entry.student] = _with_sender(entry, sender) if is_latest_upload else entry
    batch.given.add((entry.student, new.content))


def _is_new_upload(new: Version, versions: list[Version]) -> bool:
    """Only a time tells a student who goes back to older work from an old download given again."""
    times = [each.timing.time if each.timing else "" for each in [new, *versions]]
    return all(times) and times[0] not in times[1:]


def _doubts(entry: Entry, sender: Submission, new: Version) -> list[str]:
    """Whether the new hand-in may be somebody else's."""
    if not (earlier := [old for old in entry.versions if old.hand_in]):
        return sender.reasons
    if new.origin != earlier[-1].origin or (
        new.origin and own_name(sender.student) != own_name(entry.student)
    ):
        file, place = sender.files[0].name, new.origin or "the download"
        return [f"Only its name says that {file} in {place} is by the same student as before."]
    if sender.name != entry.name:
        return [f"The platform called this number {entry.name} before, and {sender.name} now."]
    return [] if new.origin else sender.reasons


def _with_sender(entry: Entry, sender: Submission) -> Entry:
    return replace(
        entry, name=sender.name, handle=sender.handle, logins=sender.logins, team=sender.team
    )


def _with_timing(version: Version, timing: Timing | None) -> Version:
    """The same upload can gain an extension, but the same work uploaded again is not later."""
    is_same_upload = (
        timing and timing.time and version.timing and version.timing.time == timing.time
    )
    return replace(version, timing=timing) if is_same_upload else version


def add_worksheet(batch: Batch, students: Sequence[Student], is_new: bool) -> dict[str, Entry]:
    """Take each student's lateness from a roster, for the upload that it speaks of.

    `is_new` is whether it differs from the roster before, and so may know of newer uploads.
    """
    entries = dict(batch.entries)
    for student in students:
        timings = {person.timing for person in student.people if person.timing}
        if not timings or student.work != student.id:
            continue
        timing = timings.pop() if len(timings) == 1 else Timing(None)  # a group's may differ
        entry = entries[student.id]
        versions = list(entry.versions)
        index = max(
            (n for n, each in enumerate(versions) if not each.origin), default=len(versions) - 1
        )
        version, before = versions[index], [old for old in versions[:index] if old.hand_in]
        is_about_earlier = any(
            timing.time and old.timing and old.timing.time == timing.time for old in before
        )
        if is_about_earlier or (before and not is_new):
            continue
        if not (version.timing and version.timing.time) or version.timing.time == timing.time:
            versions[index] = replace(version, timing=timing)
        elif (student.id, version.content) not in batch.given:
            versions[index] = replace(version, is_outdated=True)
        entries[student.id] = replace(entry, versions=versions)
    return entries
