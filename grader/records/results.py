"""The one record that every output is made from. `results.json` is this, encoded."""

from typing import Literal

from msgspec import Struct, field

from grader.common.words import Text

FORMAT = 1
Status = Literal["ok", "review", "unreadable", "missing", "error"]


class Row(Struct):
    label: str
    yours: str
    right: str
    is_first_difference: bool


class Example(Struct):
    """A public case on which the student's function fails."""

    about: str
    arguments: dict[str, str]
    rows: list[Row]


class Failure(Struct, omit_defaults=True):
    """The first thing that is wrong with an answer, in the student's language."""

    kind: str
    text: str
    line: str = ""  # the student's own
    message: str = ""
    example: Example | None = None


class ItemResult(Struct):
    id: str
    points: float
    checks: dict[str, bool | None] = field(default_factory=dict)  # None: not tried
    failure: Failure | None = None
    mistake: str | None = None
    lent: list[str] = field(default_factory=list)
    chosen: list[str] = field(default_factory=list)
    answer: str = ""
    override: str | None = None  # the tutor's comment


class Override(Struct, frozen=True):
    student: str
    item: str
    points: float
    comment: str


class Result(Struct, kw_only=True):
    student: str
    name: str = ""
    status: Status
    total: float | None = None
    notes: list[str] = field(default_factory=list)  # for the instructor
    cause: Text | None = None  # why it is unreadable, for the student
    language: str | None = None
    files: list[str] = field(default_factory=list)
    graded_file: str = ""
    page: str = ""
    items: list[ItemResult] = field(default_factory=list)
    deductions: list[Override] = field(default_factory=list)

    @property
    def note(self) -> str:
        return " ".join(self.notes)

    def flag(self, note: str) -> None:
        """Ask for a person to look."""
        self.notes.append(note)
        if self.status == "ok":
            self.status = "review"

    def add_up(self) -> None:
        if self.items:
            earned = sum(item.points for item in self.items)
            self.total = round(max(0.0, earned - sum(d.points for d in self.deductions)), 6)


class ItemInfo(Struct):
    """What the pages say about an item, whoever answered it."""

    id: str
    points: float
    title: Text
    checks: dict[str, Text]  # empty where the list of checks that held would give the key away
    revisit: Text | None
    key: str = ""
    explanation: Text | None = None


class Record(Struct, kw_only=True):
    format: int = FORMAT
    platform: str
    maximum: float
    items: list[ItemInfo]
    mistakes: dict[str, Text]
    overrides: list[Override]
    results: list[Result]
