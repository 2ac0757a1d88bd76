"""Writes the results folder: the record, and every page, table and upload made from it."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.common.digest import digest
from grader.course.folder import DECISIONS, RESULTS, replace_files
from grader.course.grades import Grades
from grader.course.uploads import Uploads
from grader.intake.roster import Roster, Upload
from grader.outputs.pages import feedback_page, report_page
from grader.outputs.tables import as_csv, as_xlsx, decision_table, grade_table, with_columns
from grader.platforms.base import Platform
from grader.records.record import Record, Sent
from grader.records.results import Gradesheet


@dataclass(frozen=True)
class Published:
    record: Record
    sheet: Gradesheet
    upload: Upload
    moved: list[Path]  # files that were in the way


def publish(folder: Path, grades: Grades, roster: Roster, platform: Platform) -> Published:
    sheet = grades.sheet(platform.name)
    pages = {result.page: feedback_page(result, sheet) for result in sheet.results if result.page}
    people = {key: student.people for key, student in grades.students.items()}
    sent = {
        r.student: Sent(
            r.total, sheet.maximum, digest(pages.get(r.page)), roster.recipients(people[r.student])
        )
        for r in sheet.results
    }
    upload = Uploads(grades, sheet, pages, roster, platform).offer(sent)
    adjusted = {result.student for result in sheet.results if result.total != result.subtotal}
    record = replace(
        grades.record, offered=sent, deducted=sorted(adjusted.union(grades.record.deducted))
    )

    table = grade_table(sheet)
    columns = [[person.columns for person in people[r.student]] for r in sheet.results]
    files = {
        "grades.csv": as_csv(table),
        "grades.xlsx": as_xlsx(with_columns(table, columns)),
        "report.html": report_page(sheet),
        DECISIONS: as_csv(decision_table(sheet), "utf-8-sig"),
        RESULTS: msgspec.json.format(msgspec.json.encode(sheet), indent=1),
        **{f"upload/{name}": data for name, data in upload.files.items()},
    }
    moved = replace_files(folder, msgspec.json.encode(record), pages | files)
    return Published(record, sheet, upload, moved)
