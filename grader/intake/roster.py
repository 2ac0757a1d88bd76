"""Who is in the course, and which submission is whose."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from grader.common.errors import Refusal
from grader.intake.files import tidy
from grader.intake.students import Submission
from grader.intake.tables import Row, Sheets, fold

STUDENT = (
    *("student", "student id", "id", "user id", "identifier", "login", "username"),
    *("Benutzername", "Kennung", "Matrikelnummer", "Matrikelnr", "Studierende", "Student/in"),
)
_NAMES = {
    "name": ("name", "full name", "Vollständiger Name"),
    "first": ("first name", "Vorname"),
    "last": ("last name", "Nachname"),
}


@dataclass(eq=False)
class Person:
    student: str
    name: str
    row: Row
    group: str = ""
    note: str = ""


@dataclass(frozen=True)
class Student:
    """Whom one row of the results is about: a person or a group."""

    id: str
    name: str
    people: list[Person]
    notes: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)  # for a person to look


@dataclass(frozen=True)
class Upload:
    """Files for the platform, and what the summary says about them."""

    files: dict[str, bytes] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    has_failed: bool = False

    def __add__(self, later: "Upload") -> "Upload":
        texts = self.remarks + later.remarks, self.steps + later.steps
        return Upload(self.files | later.files, *texts, self.has_failed or later.has_failed)


class Directory:
    """Finds an id as typed: exactly, or else by a spelling that fits only one."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = set(ids)
        self.loose = defaultdict(list)
        for student in self.ids:
            self.loose[self._loosen(student)].append(student)

    def find(self, typed: str) -> str | None:
        close = self.loose.get(self._loosen(typed), [])
        return typed if typed in self.ids else close[0] if len(close) == 1 else None

    @staticmethod
    def _loosen(student: str) -> str:
        # Spreadsheets drop leading zeros, and grades.csv puts ' before a formula.
        return " ".join(student.casefold().split()).lstrip("'0")


class Roster:
    def __init__(self, people: list[Person]) -> None:
        self.people: dict[str, Person] = {}
        for person in people:
            if not person.student:
                raise person.row.refusal("the student's id is empty.")
            if self.people.setdefault(person.student, person).name != person.name:
                raise person.row.refusal(f"{person.student!r} already stands in an earlier row.")

    def enrol(self, submissions: Sequence[Submission]) -> list[Student]:
        """One for each submission, then one for each person without any."""
        matches = self._match(submissions)
        present = {person for people in matches.values() for person in people}
        return [self._student(each, matches[each.student]) for each in submissions] + [
            Student(f"{key} (roster)" if key in matches else key, person.name, [person])
            for key, person in self.people.items()
            if person not in present
        ]

    def _student(self, submission: Submission, people: list[Person]) -> Student:
        notes = ["Handed in late, says the platform."] * submission.is_late
        notes += dict.fromkeys(person.note for person in people if person.note)
        reasons = ["Matches nobody on the roster."] if self.people and not people else []
        names = [p.name or (p.student if p.student != submission.student else "") for p in people]
        name = "; ".join(names) or submission.name
        return Student(submission.student, name, people, notes, reasons)

    def _match(self, submissions: Sequence[Submission]) -> dict[str, list[Person]]:
        directory = Directory(self.people)
        groups = defaultdict(list)
        for person in self.people.values():
            if person.group:
                groups[fold(person.group)].append(person)
        exact = {submission.student for submission in submissions}
        senders = Directory(exact)
        matches = {}
        for submission in submissions:
            found = directory.find(submission.student)
            if found and senders.find(found) != submission.student:
                found = None  # a closer spelling has handed in too
            found = found or next(filter(None, map(directory.find, submission.logins)), None)
            alone = [self.people[found]] if found else []
            alone = [person for person in alone if self.could_be(person, submission)]
            matches[submission.student] = groups.get(fold(submission.name), alone)
        return matches

    def could_be(self, person: Person, submission: Submission) -> bool:
        """Whether the same id can be trusted to mean the same person."""
        return True

    def fill_in(self, totals: Mapping[Person, float], maximum: float) -> Upload:
        """The table with the grades in it, if a platform takes it back."""
        return Upload()


def plain_roster(sheets: Sheets) -> Roster:
    table = sheets.table({"student": STUDENT}, _NAMES)
    if not table or not table.rows:
        raise Refusal(
            f"{sheets.path} is no roster: it needs rows under a column `student`, or must be "
            "Moodle's grading worksheet or Canvas's gradebook."
        )
    return Roster([Person(tidy(row["student"]), _name(row), row) for row in table.rows])


def _name(row: Row) -> str:
    return tidy(f"{row['first']} {row['last'] or row['name']}".strip())
