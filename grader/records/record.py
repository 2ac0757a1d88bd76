"""The course's record: hand-ins with their marks, decisions, and what the instructor gave."""

from datetime import datetime
from enum import StrEnum, auto

from msgspec import Struct, field

from grader.records.hand_ins import HandIn, Sender, Timing
from grader.records.marks import Marks

RECORD_FORMAT = 2


class Version(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One hand-in of a student's."""

    content: str  # the hand-in's digest
    received: datetime
    hand_in: HandIn | None  # None if it came from results of 0.1.0, which kept only the marks
    origin: str = ""  # the folder it lay in; empty if it came from a platform
    doubts: list[str] = field(default_factory=list)  # about whose it is
    timing: Timing | None = None
    is_outdated: bool = False  # the platform has spoken of a later upload
    marks: Marks | None = None
    marked_by: str = ""  # a digest of all that the marks depend on, besides the hand-in
    sandbox: str = "auto"  # as it was asked for


class Entry(Sender, kw_only=True):
    versions: list[Version]  # oldest first


class Kind(StrEnum):
    """What a decision can be about, besides an item."""

    DEDUCTION = auto()
    BONUS = auto()
    CHECKED = auto()
    EXCUSED = auto()
    SAME_AS = auto()
    NOT_IN_COURSE = auto()
    HAND_IN = auto()


WITHDRAW, CONFIRM = "withdraw", "confirm"
REVIEW_PAGE = "review page"  # as a source


class Decision(Struct, frozen=True, kw_only=True, omit_defaults=True):
    student: str
    item: str  # an item's id, or a Kind
    value: str  # as in the column `points`: "7.5", "20%", a student, WITHDRAW, CONFIRM or nothing
    comment: str
    time: datetime
    sources: list[str]  # the files that hold it
    basis: list[str] = field(default_factory=list)  # digests of the answer or reasons it judged
    out_of: float | None = None  # the item's points at the time
    tutor: str = ""
    action: str = ""  # the same for those made in one step on the review page

    @property
    def row(self) -> tuple[str, str, str, str]:
        return self.student, self.item, self.value, self.comment

    @property
    def judged(self) -> str:
        """What it is tied to, as one cell of a table."""
        points = "" if self.out_of is None else repr(self.out_of)
        return f"of{points}:{'-'.join(self.basis)}" if self.basis else ""


class Inputs(Struct, frozen=True, kw_only=True):
    """The instructor's own files, which hold until others are given."""

    lab_files: dict[str, bytes] = field(default_factory=dict)  # empty for the bundled lab
    lab_path: str = ""
    rubric: bytes = b""
    is_rubric_given: bool = False  # and so not the lab's own
    roster: bytes = b""
    roster_name: str = ""


class Sent(Struct, frozen=True, array_like=True):
    """What the uploads say about one student."""

    total: float | None
    maximum: float
    page: str  # its digest
    recipients: list[str] = field(default_factory=list)  # who gets the grade in a platform's table


class Record(Struct, frozen=True, kw_only=True):
    format: int = RECORD_FORMAT
    inputs: Inputs = field(default_factory=Inputs)
    platform: str = "plain"
    show_keys: bool = False
    entries: dict[str, Entry] = field(default_factory=dict)
    decisions: list[Decision] = field(default_factory=list)  # oldest first
    offered: dict[str, Sent] = field(default_factory=dict)  # by the last run
    uploaded: dict[str, Sent] | None = None  # what the instructor has marked as done
    deducted: list[str] = field(default_factory=list)  # whose total has ever been adjusted
