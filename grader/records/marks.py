"""Marks: what the machine found in a hand-in. No decision changes them."""

from enum import StrEnum, auto

from msgspec import Struct, field

from grader.common.words import Text


class Status(StrEnum):
    OK = auto()
    REVIEW = auto()
    UNREADABLE = auto()
    MISSING = auto()
    ERROR = auto()


class ExampleRow(Struct, frozen=True):
    label: str
    yours: str
    right: str
    is_first_difference: bool


class Example(Struct, frozen=True):
    """A public case on which the student's function fails."""

    about: str
    arguments: dict[str, str]
    rows: list[ExampleRow]
    call: str = ""  # runs as pasted


class Failure(Struct, frozen=True, omit_defaults=True):
    """A thing that is wrong with an answer, in the student's language."""

    kind: str
    text: str
    line: str = ""  # the student's own
    message: str = ""
    example: Example | None = None
    gist: str = ""  # the text in English, for the tutors


class Slip(Struct, frozen=True):
    """A small accident in an answer that is otherwise right."""

    line: str  # the student's own, or "" if it was told from the results alone
    text: str
    gist: str = ""  # the text in English and without the line's number, for the tutors
    mended: str = ""  # the line as it should be
    # The checks that hold once it is mended. Empty if that takes mending the next one too.
    held: list[str] = field(default_factory=list)


class ItemMarks(Struct, frozen=True):
    id: str
    points: float
    out_of: float = 0
    checks: dict[str, bool | None] = field(default_factory=dict)  # None: not tried
    failure: Failure | None = None
    mistake: str | None = None
    chosen: list[str] = field(default_factory=list)
    answer: str = ""
    helpers: str = ""  # the student's other statements that it uses
    # Which attempt counted: with the reference behind these names, and without the later cells.
    lent: list[str] = field(default_factory=list)
    up_to_answer: bool = False
    depends_on_weights: bool = False  # with other weights, another attempt could be the best
    slips: list[Slip] = field(default_factory=list)
    other_failures: list[Failure] = field(default_factory=list)


class Marks(Struct, frozen=True, kw_only=True):
    status: Status
    reasons: list[str] = field(default_factory=list)  # for a person to look
    notes: list[str] = field(default_factory=list)
    cause: Text | None = None  # why it is unreadable, for the student
    language: str | None = None
    files: list[str] = field(default_factory=list)
    graded_file: str = ""
    edition: str = ""
    draw: dict[str, list[str]] = field(default_factory=dict)  # the questions that it was marked by
    items: list[ItemMarks] = field(default_factory=list)

    @property
    def total(self) -> float | None:
        return round(sum(item.points for item in self.items), 6) if self.items else None
