"""Moodle: "Download all submissions", the grading worksheet and the zip of feedback files."""

import re
from collections.abc import Mapping, Sequence

from grader.intake.files import File, tidy
from grader.intake.roster import Person, Roster, Upload
from grader.intake.students import Submission
from grader.intake.tables import Row, Sheets, Table, fold
from grader.outputs.tables import as_csv
from grader.platforms.base import Graded, Platform, scaled, zipped
from grader.records.results import Gradesheet

# The default group has no number.
_PREFIX = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?P<plugin>[a-z]+)(_|$)")
_REQUIRED = {
    "id": ("Identifier", "ID"),
    "grade": ("Grade", "Bewertung"),
    "modified": ("Last modified (grade)", "Zuletzt geändert (Bewertung)"),
}
_OPTIONAL = {
    "name": ("Full name", "Vollständiger Name"),
    "maximum": ("Maximum grade", "Bestwertung"),
    "group": ("Group", "Gruppe"),
    "status": ("Status",),
    "open": ("Grade can be changed", "Bewertung kann geändert werden"),
}


class Moodle(Platform):
    name = "Moodle download"

    def identify(self, file: File) -> Submission | None:
        for depth, part in enumerate(file.parts):
            if found := _PREFIX.match(part):
                is_folder = depth < len(file.parts) - 1
                handle = f"{part}/" if is_folder else found[0]
                return Submission(found["id"] or found["name"], name=found["name"], handle=handle)
        return None

    def read_roster(self, sheets: Sheets) -> Roster | None:
        table = sheets.table(_REQUIRED, _OPTIONAL)
        return Worksheet(table) if table else None

    def send_back(self, graded: Sequence[Graded], sheet: Gradesheet, has_table: bool) -> Upload:
        pages = {f"{each.submission.handle}feedback.html": each.page for each in graded}
        step = 'upload moodle_feedback.zip under "Upload multiple feedback files in a zip"'
        remarks = (
            [] if has_table else ["Pass Moodle's grading worksheet as --roster to fill it in."]
        )
        return Upload({"moodle_feedback.zip": zipped(pages)}, remarks, [step])


class Worksheet(Roster):
    def __init__(self, table: Table) -> None:
        self.table = table
        super().__init__([_person(row) for row in table.rows])
        self.maxima = {person: _maximum(person.row) for person in self.people.values()}

    def could_be(self, person: Person, submission: Submission) -> bool:
        """In a group assignment, the number may be a group's and equal a participant's."""
        words = [*re.findall(r"\w+", person.name), person.group, "Participant", "Teilnehmer"]
        if not person.group or not submission.name:
            return True
        return any(fold(word) in fold(submission.name) for word in words)

    def fill_in(self, totals: Mapping[Person, float], maximum: float) -> Upload:
        header = list(self.table.header)
        for column, index in self.table.columns.items():  # Moodle needs its own spelling
            names = (_REQUIRED | _OPTIONAL)[column]
            header[index] = next(name for name in names if fold(name) == fold(header[index]))
        lines = [header]
        for person in self.people.values():
            cells = list(person.row.cells)
            if person in totals:
                grade = scaled(totals[person], maximum, self.maxima[person])
                cells[self.table.columns["grade"]] = grade
            lines.append(cells)
        maxima = ", ".join(sorted({f"{value:g}" for value in self.maxima.values()}))
        remarks = [f"Scores are scaled from {maximum:g} to the worksheet's maximum of {maxima}."]
        if locked := [p.student for p in totals if fold(p.row["open"]) in ("no", "nein")]:
            remarks.append(f"Moodle will skip these locked grades: {', '.join(locked)}.")
        step = (
            'upload moodle_worksheet.csv under "Upload grading worksheet" '
            '(on a regrade, tick "Allow updating records that have been modified more recently")'
        )
        return Upload({"moodle_worksheet.csv": as_csv(lines, "utf-8-sig")}, remarks, [step])


def _person(row: Row) -> Person:
    number = re.search(r"\d+$", row["id"])
    if not number:
        raise row.refusal(f"{row['id']!r} is no Moodle identifier.")
    note = ""
    if re.search(r"\blate\b|spät", row["status"], re.IGNORECASE):
        note = f"Late, says Moodle: {tidy(row['status'])}."
    elif re.search("draft|entwurf", row["status"], re.IGNORECASE):
        note = "Only a draft, says Moodle."
    return Person(number[0], tidy(row["name"]), row, row["group"], note)


def _maximum(row: Row) -> float:
    if not row["maximum"] or row.number("maximum") <= 0:
        raise row.refusal("no maximum grade. The assignment must be graded in points, not a scale.")
    return row.number("maximum")
