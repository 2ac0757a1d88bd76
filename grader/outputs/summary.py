"""What `grade` says when it is done."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from grader.common.words import number
from grader.intake.roster import Upload
from grader.records.results import Gradesheet

_LISTED = 10


def summary(
    sheet: Gradesheet, earlier: Gradesheet | None, upload: Upload, remarks: list[str], out: Path
) -> Iterator[str]:
    statuses = Counter(result.status for result in sheet.results)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    yield f"{len(sheet.results)} student{'s' * (len(sheet.results) > 1)}: {counts}."
    if totals := [result.total for result in sheet.results if result.total is not None]:
        yield f"Mean {fmean(totals):.1f} of {number(sheet.maximum)} points."
    attention = [result for result in sheet.results if result.status != "ok"]
    for result in attention[:_LISTED]:
        yield f"  {result.status}: {result.student}: {result.note[:300]}"
    if len(attention) > _LISTED:
        yield f"  and {len(attention) - _LISTED} more in report.html"
    if earlier:
        yield from _changes(sheet, earlier)
    yield from upload.remarks + remarks
    yield f"Results are in {out}: report.html, grades.csv, grades.xlsx, results.json, feedback/"
    if upload.files:
        yield f"For the platform, in {out / 'upload'}: {', '.join(upload.files)}"
    steps = [f"open {out / 'report.html'}"] * bool(attention or not upload.steps) + upload.steps
    yield f"Next: {'; then '.join(steps)}"


def _changes(sheet: Gradesheet, earlier: Gradesheet) -> Iterator[str]:
    before = {result.student: result.total for result in earlier.results}
    after = {result.student: result.total for result in sheet.results}

    def shown(total: float | None) -> str:
        return "no score" if total is None else number(total)

    changed = [
        student for student in after if before.get(student, after[student]) != after[student]
    ]
    yield f"Totals changed since the last run: {len(changed) or 'none'}."
    for student in changed:
        yield f"  {student}: {shown(before[student])} -> {shown(after[student])}"
    for what, these, those in [("New", after, before), ("No longer there", before, after)]:
        if students := [student for student in these if student not in those]:
            more = f" and {len(students) - _LISTED} more" * (len(students) > _LISTED)
            yield f"{what}: {', '.join(students[:_LISTED])}{more}."


def ignored_notebooks(reasons: list[str]) -> list[str]:
    counts = "; ".join(f"{reason}: {count}" for reason, count in Counter(reasons).most_common())
    return [f"Notebooks ignored: {len(reasons)} ({counts})."] * bool(reasons)
