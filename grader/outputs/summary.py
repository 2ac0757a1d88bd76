"""What `grade` says when it is done."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from shlex import quote
from statistics import fmean

from grader.common.words import number
from grader.intake.roster import Upload
from grader.records.marks import Status
from grader.records.record import Sent
from grader.records.results import Gradesheet, Result

_LISTED = 10


def summary(
    sheet: Gradesheet, earlier: Mapping[str, Sent], upload: Upload, remarks: list[str], out: Path
) -> Iterator[str]:
    statuses = Counter(result.status for result in sheet.results)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    yield f"{len(sheet.results)} student{'s' * (len(sheet.results) != 1)}: {counts}."
    if totals := [result.total for result in sheet.results if result.total is not None]:
        yield f"Mean {fmean(totals):.1f} of {number(sheet.maximum)} points."
    attention = [result for result in sheet.results if result.status != Status.OK]
    for result in attention[:_LISTED]:
        yield f"  {result.status}: {with_name(result)}: {result.note[:300]}"
    if len(attention) > _LISTED:
        yield f"  and {len(attention) - _LISTED} more in report.html"
    if earlier:
        yield from _changes(sheet, earlier)
    yield from remarks + upload.remarks
    yield f"Results are in {out}: report.html, grades.csv, grades.xlsx, results.json, feedback/"
    if upload.files:
        yield f"For the platform, in {out / 'upload'}: {', '.join(upload.files)}"
    folder, steps = quote(str(out)), list(upload.steps) or [f"open {out / 'report.html'}"]
    if upload.files and upload.steps:
        steps.append(f"run `smoothing-lab grade --uploaded --out {folder}`")
    if any(result.reasons for result in sheet.results):
        steps.insert(0 if upload.steps else 1, f"run `smoothing-lab review {folder}`")
    yield f"Next: {'; then '.join(steps)}"


def with_name(result: Result) -> str:
    return f"{result.student} ({result.name})" if result.name else result.student


def _changes(sheet: Gradesheet, earlier: Mapping[str, Sent]) -> Iterator[str]:
    before = {student: sent.total for student, sent in earlier.items()}
    after = {result.student: result.total for result in sheet.results}

    def shown(total: float | None) -> str:
        return "no score" if total is None else number(total)

    changed = [
        student for student in after if before.get(student, after[student]) != after[student]
    ]
    yield f"Totals changed since the last run: {len(changed) or 'none'}."
    for student in changed:
        yield f"  {student}: {shown(before[student])} -> {shown(after[student])}"
    yield from listed("New", [student for student in after if student not in before])
    yield from listed("No longer there", [student for student in before if student not in after])


def listed(what: str, students: Sequence[str]) -> list[str]:
    more = f" and {len(students) - _LISTED} more" * (len(students) > _LISTED)
    return [f"{what}: {', '.join(students[:_LISTED])}{more}."] * bool(students)


def counted(what: str, count: int) -> list[str]:
    return [f"{what}: {count}."] * bool(count)


def moved_files(paths: list[Path]) -> list[str]:
    return [f"Moved a file that was edited or not ours to {path}" for path in paths]


def ignored_notebooks(reasons: list[str]) -> list[str]:
    counts = "; ".join(f"{reason}: {count}" for reason, count in Counter(reasons).most_common())
    return [f"Notebooks ignored: {len(reasons)} ({counts})."] * bool(reasons)
