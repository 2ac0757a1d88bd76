"""Who is in the course, and which submission is whose."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.common.errors import Refusal
from grader.intake.files import tidy
from grader.intake.tables import Row, Sheets, fold
from grader.records.hand_ins import Sender, Timing

STUDENT = (
    *("student", "student id", "id", "user id", "identifier", "login", "username"),
    *("Benutzername", "Kennung", "Matrikelnummer", "Matrikelnr", "Studierende", "Student/in"),
)
GROUP = ("team", "group", "Gruppe")
_MAY_BE_IN_A_TEAM = (
    "No submission of their own, but teams hand in here and only the uploader is named. "
    "Give the roster a column `team` that says who belongs together."
)
_OPTIONAL = {
    "group": GROUP,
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
    timing: Timing | None = None
    columns: dict[str, str] = field(default_factory=dict)  # the others, by their headers


@dataclass(frozen=True)
class Student:
    """Whom one row of the results is about: a person, or a group on Moodle."""

    id: str
    name: str
    work: str | None  # the id of the submission that is theirs
    people: list[Person]  # who gets the grade in the platform's table
    notes: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)  # for a person to look
    logins: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Match:
    """Whose a submission is. With a `doubt`, they are named but get no grade."""

    people: list[Person]
    doubt: str = ""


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
    takes_grades = False  # whether a platform takes it back, filled in

    def __init__(self, people: list[Person]) -> None:
        self.people: dict[str, Person] = {}
        for person in people:
            if not person.student:
                raise person.row.refusal("the student's id is empty.")
            if self.people.setdefault(person.student, person).name != person.name:
                raise person.row.refusal(f"{person.student!r} already stands in an earlier row.")

    def enrol(self, submissions: Sequence[Sender]) -> list[Student]:
        """One for each submission, then one for each person without one of their own."""
        matches = self.match(submissions)
        claims = Counter(p for match in matches.values() if not match.doubt for p in match.people)
        students = [self._student(each, matches[each.student], claims) for each in submissions]
        uploaders = [
            (s, p) for s in submissions for p in matches[s.student].people if self.is_teams(s, p)
        ]
        teams = defaultdict(set)
        for submission, person in uploaders:
            teams[person.group].add(submission.team or submission.student)
        work = {person.group: submission.student for submission, person in uploaders}
        present = {person for match in matches.values() for person in match.people}
        for key, person in self.people.items():
            if person in present:
                continue
            student = Student(
                f"{key} (roster)" if key in matches else key, person.name, None, [person]
            )
            if person.group and len(teams[person.group]) == 1:
                note = f"In the team of {work[person.group]}, who uploaded for it."
                student = replace(student, work=work[person.group], notes=[note])
            elif uploaders and (not person.group or teams[person.group]):
                student = replace(student, reasons=[_MAY_BE_IN_A_TEAM])
            students.append(student)
        return students

    def _student(self, submission: Sender, match: Match, claims: Counter[Person]) -> Student:
        people, reasons = match.people, [match.doubt] * bool(match.doubt)
        notes = list(dict.fromkeys(person.note for person in people if person.note))
        if self.people and not people:
            reasons.append("Matches nobody on the roster.")
        if twice := [person.student for person in people if claims[person] > 1]:
            reasons.append(f"Another submission is {twice[0]}'s too, so neither grade is uploaded.")
        names = [p.name or (p.student if p.student != submission.student else "") for p in people]
        name, graded = "; ".join(names) or submission.name, [] if match.doubt or twice else people
        return Student(
            submission.student, name, submission.student, graded, notes, reasons, submission.logins
        )

    def match(self, submissions: Sequence[Sender]) -> dict[str, Match]:
        directory, senders = Directory(self.people), Directory(s.student for s in submissions)
        matches = {}
        for submission in submissions:
            found = directory.find(submission.student)
            if found and senders.find(found) != submission.student:
                found = None  # a closer spelling has handed in too
            found = found or next(filter(None, map(directory.find, submission.logins)), None)
            matches[submission.student] = Match([self.people[found]] if found else [])
        return matches

    def is_teams(self, submission: Sender, person: Person) -> bool:
        """Whether `person` uploaded this for a team, whose other members are not named."""
        return bool(submission.team)

    def recipients(self, people: list[Person]) -> list[str]:
        return [person.student for person in people if self.takes_grades]

    def fill_in(self, totals: Mapping[Person, float], maximum: float) -> Upload:
        """The table with the grades in it, if a platform takes it back."""
        return Upload()


def plain_roster(sheets: Sheets) -> Roster:
    table = sheets.table({"student": STUDENT}, _OPTIONAL)
    if not table or not table.rows:
        raise Refusal(
            f"{sheets.path} is no roster: it needs rows under a column `student`, or must be "
            "Moodle's grading worksheet or Canvas's gradebook."
        )
    # The id's own column is carried too if it has a name, such as Matrikelnummer.
    carried = ["group"] + ["student"] * (fold(table.header[table.columns["student"]]) != "student")
    return Roster(
        [
            Person(
                tidy(row["student"]), _name(row), row, row["group"], columns=row.others(*carried)
            )
            for row in table.rows
        ]
    )


def _name(row: Row) -> str:
    return tidy(f"{row['first']} {row['last'] or row['name']}".strip())
