"""Canvas: the download of submissions, its re-upload with feedback, and the gradebook."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence

from grader.common.errors import Refusal
from grader.intake.files import File, tidy
from grader.intake.names import is_generic, stem
from grader.intake.roster import GROUP, Person, Roster, Student, Upload
from grader.intake.students import Submission
from grader.intake.tables import Sheets, Table, fold
from grader.outputs.pages import feedback_text
from grader.outputs.tables import as_csv
from grader.platforms.base import LATE, Download, Graded, Platform, scaled, zipped
from grader.records.hand_ins import Sender
from grader.records.results import Gradesheet

_ANONYMOUS = re.compile(r"(?P<name>)(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+)_(?P<file>\d+)_.+")
_NAMED = re.compile(
    # Names are lower case. A group's may end in a number, as in team_1_815_90210_lab.ipynb.
    r"(?P<name>[^\sA-Z]*?(?:_\d\d?(?=_[1-9]\d*_(?:[1-9]\d{3,}_|text\.html|link\.html)))?)_"
    # ada_2026_07_01.ipynb and ada_20260701_1405_x.ipynb have dates, not ids.
    r"(?P<late>LATE_)?(?!20\d{6}_\d{4,6}_)(?P<id>[1-9]\d*)_"
    r"(?:(?!\d\d_\d\d\b)(?P<file>[1-9]\d*)_.+|(?:text|link)\.html)"
)
_IDENTITY = [
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
]
_CARRIED = ("SIS User ID", "SIS Login ID", "Integration ID", "Section")  # into grades.xlsx
_GROUP_WORDS = ("group", "gruppe", "team")  # without a number, they name nobody
_ASSIGNMENT = re.compile(r".+\(\d+\)")


class Canvas(Platform):
    key = "canvas"
    name = "Canvas download"

    def identify(self, file: File) -> Submission | None:
        if not (found := _match(file)):
            return None
        timing, handle = LATE if found["late"] else None, file.parts[-1]
        return Submission(student=found["id"], name=found["name"], handle=handle, timing=timing)

    def recognise(self, files: Sequence[File], is_certain: bool) -> Download | None:
        # Feedback is sent under the name of a student's first file, so let that be a notebook.
        return super().recognise(sorted(files, key=lambda file: not file.is_notebook), is_certain)

    def is_likely(self, submissions: Sequence[Submission]) -> bool:
        """Canvas's download is flat, numbers each file, and has few namesakes."""
        files = [file for submission in submissions for file in submission.files]
        numbers = [found["file"] for found in map(_match, files) if found and found["file"]]
        names = {each.name or each.student for each in submissions}
        is_one_number = len(submissions) == 1 and sum(file.is_notebook for file in files) > 1
        return (
            len({file.parts[:-1] for file in files}) == 1
            and len(set(numbers)) == len(numbers)
            and 2 * len(names) > len(submissions)
            and not is_one_number  # that is the sheet's, or the year
            and not any(is_generic(name, self.lab) or name in _GROUP_WORDS for name in names)
        )

    def read_roster(self, sheets: Sheets) -> Roster | None:
        optional = {name: [name] for name in _IDENTITY} | {"group": GROUP}
        table = sheets.table({"ID": ["ID"], "Section": ["Section"]}, optional)
        if table and {"Student", "LastName"} & set(table.columns):
            return Gradebook(table, [self.lab.name, *self.lab.settings.aliases])
        return None

    def send_back(self, graded: Sequence[Graded], sheet: Gradesheet, has_table: bool) -> Upload:
        notebooks = {}
        for each in graded:
            # Canvas ignores a file whose last field starts with "link".
            name = re.sub(
                r"_link([^_]*)$", r"_feedback-link\1", f"{stem(each.sender.handle)}.ipynb"
            )
            notebooks[name] = _as_notebook(feedback_text(each.result, sheet))
        step = 'upload canvas_feedback.zip under "Re-Upload Submissions" on the assignment\'s page'
        remarks = [] if has_table else ["Pass Canvas's gradebook as --roster to fill it in."]
        if any(_ANONYMOUS.match(each.sender.handle) for each in graded):
            remarks = [
                "The download is anonymous, so no gradebook can be filled in. Enter the totals "
                "in SpeedGrader, or post the assignment and download it again."
            ]
        return Upload({"canvas_feedback.zip": zipped(notebooks)}, remarks, [step])


def _match(file: File) -> re.Match[str] | None:
    return _ANONYMOUS.fullmatch(file.parts[-1]) or _NAMED.fullmatch(file.parts[-1])


def _as_notebook(text: str) -> bytes:
    # Indented, Markdown takes it as a block of plain text, whatever the student wrote.
    cell = {"cell_type": "markdown", "metadata": {}, "source": textwrap.indent(text, "    ")}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, ensure_ascii=False, indent=1).encode()


class Gradebook(Roster):
    takes_grades = True

    def __init__(self, table: Table, lab_names: list[str]) -> None:
        self.table = table
        self.identity = [name for name in _IDENTITY if name in table.columns]
        table.columns["assignment"] = _assignment_column(table, lab_names)
        self.maximum = None
        people = []
        for row in table.rows:
            name = row["Student"] or ", ".join(filter(None, [row["LastName"], row["FirstName"]]))
            if row["ID"]:
                columns = {title: row[title] for title in self.identity if title in _CARRIED}
                people.append(Person(row["ID"], tidy(name), row, row["group"], columns=columns))
            elif fold(name) == "pointspossible" and row["assignment"]:
                self.maximum = row.number("assignment")
                if self.maximum <= 0:
                    raise row.refusal("the assignment is worth no points in Canvas.")
            elif re.search(r"\d", row["assignment"]):
                raise row.refusal("a number, but neither an ID nor the label Points Possible.")
        super().__init__(people)

    def enrol(self, submissions: Sequence[Sender]) -> list[Student]:
        if any(_ANONYMOUS.match(submission.handle) for submission in submissions):
            return Roster([]).enrol(submissions)  # those ids are not the gradebook's
        return super().enrol(submissions)

    def is_teams(self, submission: Sender, person: Person) -> bool:
        """A group's file has the id of one member, under the group's name."""
        words = re.findall(r"[^\W\d_]{2,}", person.name)
        return bool(submission.name and words) and not any(
            fold(w) in fold(submission.name) for w in words
        )

    def fill_in(self, totals: Mapping[Person, float], maximum: float) -> Upload:
        # No other column, ungraded student or Points Possible row: Canvas would apply them all.
        title = self.table.header[self.table.columns["assignment"]]
        lines = [[*self.identity, title]] + [
            [
                *(person.row[name] for name in self.identity),
                scaled(totals[person], maximum, self.maximum or maximum),
            ]
            for person in self.people.values()
            if person in totals
        ]
        remark = f"The gradebook states no maximum for {title}, so scores are out of {maximum:g}."
        if self.maximum:
            remark = (
                f"Scores are scaled from {maximum:g} to the {self.maximum:g} points of {title}."
            )
        step = 'upload canvas_gradebook.csv under "Import" in the gradebook'
        return Upload({"canvas_gradebook.csv": as_csv(lines)}, [remark], [step])


def _assignment_column(table: Table, lab_names: list[str]) -> int:
    others = [
        n for n, title in enumerate(table.header) if title and n not in table.columns.values()
    ]
    columns = [n for n in others if _ASSIGNMENT.fullmatch(table.header[n])] or others
    if len(columns) > 1:
        ours = [n for n in columns if any(fold(x) in fold(table.header[n]) for x in lab_names)]
        columns = ours or columns
    if len(columns) != 1:
        titles = ", ".join(table.header[n] for n in columns) or "none"
        raise Refusal(
            f"{table.path}: which column is this lab's? Keep exactly one assignment column "
            f"(found: {titles})."
        )
    return columns[0]
