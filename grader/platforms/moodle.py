"""Moodle: "Download all submissions", the grading worksheet and the zip of feedback files."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from grader.intake.files import File, tidy
from grader.intake.roster import Match, Person, Roster, Student, Upload
from grader.intake.students import Submission
from grader.intake.tables import Row, Sheets, Table, fold
from grader.outputs.tables import as_csv
from grader.platforms.base import Graded, Platform, scaled, zipped
from grader.records.hand_ins import Sender, Timing
from grader.records.results import Gradesheet

# The default group has no number.
_PREFIX = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?P<plugin>[a-z]+)(_|$)")
_NOT_IN_FILE_NAMES = re.compile(r"""[\x00-\x1f&<>"`|':\\/]""")
_REQUIRED = {
    "id": ("Identifier", "ID"),
    "grade": ("Grade", "Bewertung"),
    "modified": ("Last modified (grade)", "Zuletzt geändert (Bewertung)"),
}
_IS_LATE = re.compile(r"\blate\b|spät", re.IGNORECASE)
_SECONDS = {"sec": 1, "sek": 1, "min": 60, "hour": 3600, "stunde": 3600}
_SECONDS |= {"day": 86_400, "tag": 86_400, "year": 365 * 86_400, "jahr": 365 * 86_400}
_DEFAULT_GROUP = "The default group is no team, but everybody without a group. Whose work is it?"
_OPTIONAL = {
    "name": ("Full name", "Vollständiger Name"),
    "maximum": ("Maximum grade", "Bestwertung"),
    "group": ("Group", "Gruppe"),
    "status": ("Status",),
    "submitted": ("Last modified (submission)", "Zuletzt geändert (Abgabe)"),
    "comments": ("Feedback comments", "Feedback als Kommentar"),
    "open": ("Grade can be changed", "Bewertung kann geändert werden"),
}


class Moodle(Platform):
    key = "moodle"
    name = "Moodle download"

    def identify(self, file: File) -> Submission | None:
        for depth, part in enumerate(file.parts):
            if found := _PREFIX.match(part):
                is_folder = depth < len(file.parts) - 1
                handle = f"{part}/" if is_folder else found[0]
                name, reasons = found["name"], [] if found["id"] else [_DEFAULT_GROUP]
                return Submission(
                    student=found["id"] or name, name=name, handle=handle, reasons=reasons
                )
        return None

    def handle_for(self, student: Student, partner: Sender) -> str:
        # Moodle reads only the number from the name. In a group assignment that is a group's.
        if not student.id.isdigit() or any(person.group for person in student.people):
            return ""
        return f"Participant_{student.id}_assignsubmission_file/"

    def read_roster(self, sheets: Sheets) -> Roster | None:
        table = sheets.table(_REQUIRED, _OPTIONAL)
        return Worksheet(table) if table else None

    def send_back(self, graded: Sequence[Graded], sheet: Gradesheet, has_table: bool) -> Upload:
        pages = {f"{each.sender.handle}feedback.html": each.page for each in graded}
        step = 'upload moodle_feedback.zip under "Upload multiple feedback files in a zip"'
        remarks = (
            [] if has_table else ["Pass Moodle's grading worksheet as --roster to fill it in."]
        )
        return Upload({"moodle_feedback.zip": zipped(pages)}, remarks, [step])


class Worksheet(Roster):
    takes_grades = True

    def __init__(self, table: Table) -> None:
        self.table = table
        super().__init__([_person(row) for row in table.rows])
        self.maxima = {person: _maximum(person.row) for person in self.people.values()}

    def match(self, submissions: Sequence[Sender]) -> dict[str, Match]:
        groups = defaultdict(list)
        for person in self.people.values():
            if person.group:
                for name in _as_folder(person.group):
                    groups[name].append(person)
        folders = Counter(submission.name.strip() for submission in submissions)
        matches = super().match(submissions)
        for submission in submissions:
            name, by_number = submission.name.strip(), matches[submission.student].people
            members = groups.get(name, [])
            doubt, names = "", sorted({person.group for person in members})
            if len(names) > 1 or (members and folders[name] > 1):
                doubt = (
                    f"Moodle gives several groups this folder name ({', '.join(names)}), so no "
                    "grade is uploaded. Rename a group and download again."
                )
            elif len(members) > 1 and submission.student == submission.name:
                doubt = "No grade is uploaded for the default group; enter it by hand."
            alone = [person for person in by_number if _could_be(person, submission)]
            matches[submission.student] = Match(members or alone, doubt)
        return matches

    def fill_in(self, totals: Mapping[Person, float], maximum: float) -> Upload:
        # No other column or row: Moodle would take back its own flattened comments and rounded
        # grades as changes.
        titles = {column: self.table.header[self.table.columns[column]] for column in _REQUIRED}
        header = [next(n for n in _REQUIRED[c] if fold(n) == fold(titles[c])) for c in _REQUIRED]
        people = [person for person in self.people.values() if person in totals]
        grades = {p: scaled(totals[p], maximum, self.maxima[p]) for p in people}
        lines = [header] + [[p.row["id"], grades[p], p.row["modified"]] for p in people]
        maxima = ", ".join(sorted({f"{value:g}" for value in self.maxima.values()}))
        remarks = [f"Scores are scaled from {maximum:g} to the worksheet's maximum of {maxima}."]
        for remark, concerned in {
            "Moodle will skip these locked grades": [
                p for p in people if fold(p.row["open"]) in ("no", "nein")
            ],
            "Newer Moodles skip a grade of 0, so check": [p for p in people if grades[p] == "0"],
            "The upload overwrites another grade in Moodle for": [
                p for p in people if _differs(p.row["grade"], grades[p])
            ],
        }.items():
            if concerned:
                names = ", ".join(
                    f"{p.name} ({p.student})" if p.name else p.student for p in concerned
                )
                remarks.append(f"{remark}: {names}.")
        remarks.append(
            "Without the tick for newer records, Moodle may import nothing. With it, grades that "
            "were changed by hand are overwritten for the students in the file."
        )
        step = (
            'upload moodle_worksheet.csv under "Upload grading worksheet", and tick "Allow '
            'updating records that have been modified more recently"'
        )
        return Upload({"moodle_worksheet.csv": as_csv(lines, "utf-8-sig")}, remarks, [step])


def _as_folder(name: str) -> set[str]:
    """The name as Moodle puts it into a download. Newer versions escape it as HTML first."""
    escaped = html.escape(html.unescape(re.sub(r"<[^\s<>][^>]*>", "", name)), quote=False)
    return {
        tidy(_NOT_IN_FILE_NAMES.sub("", each.replace("_", " "))).strip() for each in (name, escaped)
    }


def _could_be(person: Person, submission: Sender) -> bool:
    """The number in a folder's name may be a group's, and equal a participant's by chance."""
    if not submission.name or not (person.name or person.group):
        return True
    own = " ".join([*_as_folder(person.name), "Participant Teilnehmerin"])
    theirs, words = (set(re.findall(r"[^\W\d]+", text)) for text in (submission.name, own))
    return bool(theirs & words)


def _differs(shown: str, grade: str) -> bool:
    """Whether the worksheet shows a grade that cannot be ours, rounded."""
    if not (found := re.fullmatch(r"\d+(?:[.,](\d*))?", shown)):
        return False
    return bool(
        abs(float(shown.replace(",", ".")) - float(grade)) > 0.5001 * 10 ** -len(found[1] or "")
    )


def _person(row: Row) -> Person:
    number = re.search(r"\d+$", row["id"])
    if not number:
        raise row.refusal(f"{row['id']!r} is no Moodle identifier.")
    note = ""
    if _IS_LATE.search(row["status"]):
        note = f"Late, says Moodle: {tidy(row['status']).rstrip(' -')}."
    elif re.search("draft|entwurf", row["status"], re.IGNORECASE):
        note = "Only a draft, says Moodle."
    return Person(number[0], tidy(row["name"]), row, row["group"], note, _timing(row), row.others())


def _timing(row: Row) -> Timing | None:
    """None if the worksheet knows of no submission."""
    status = row["status"]
    if not status or re.match("no submission|keine abgabe", status, re.IGNORECASE):
        return None
    for part in status.lower().split(" - "):
        if _IS_LATE.search(part):
            spans = re.findall(rf"(\d+) *({'|'.join(_SECONDS)})", part)
            seconds = sum(int(count) * _SECONDS[unit] for count, unit in spans)
            return Timing(seconds or None, row["submitted"])
    return Timing(0, row["submitted"])


def _maximum(row: Row) -> float:
    if not row["maximum"] or row.number("maximum") <= 0:
        raise row.refusal("no maximum grade. The assignment must be graded in points, not a scale.")
    return row.number("maximum")
