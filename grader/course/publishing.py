"""Makes every page, table and upload from the record."""

from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from grader.common.digest import digest
from grader.course.copies import likely_copies
from grader.course.folder import DECISIONS, RESULTS
from grader.course.grades import Grades
from grader.course.uploads import Uploads
from grader.intake.roster import Roster, Upload
from grader.outputs.pages import feedback_page
from grader.outputs.report import report_page
from grader.outputs.tables import as_csv, as_xlsx, decisions_csv, grade_table, with_columns
from grader.platforms.base import Platform
from grader.records.record import Record, Sent
from grader.records.results import Gradesheet


@dataclass(frozen=True)
class Published:
    record: Record
    sheet: Gradesheet
    upload: Upload
    files: dict[str, bytes]


def render(grades: Grades, roster: Roster, platform: Platform) -> Published:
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
        "report.html": report_page(sheet, likely_copies(grades)),
        DECISIONS: decisions_csv(sheet.decisions or []),
        RESULTS: msgspec.json.format(msgspec.json.encode(sheet), indent=1),
        **{f"upload/{name}": data for name, data in upload.files.items()},
    }
    return Published(record, sheet, upload, pages | files)
