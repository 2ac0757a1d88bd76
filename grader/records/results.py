"""Results: marks with the decisions applied. Every page and table is made from them."""

from msgspec import Struct, field

from grader.common.words import Text
from grader.records.marks import ItemMarks, Status
from grader.records.record import Decision

FORMAT = 1


class Override(Struct, frozen=True):
    student: str
    item: str
    points: float
    comment: str


class ItemResult(ItemMarks, frozen=True):
    """Here `points` is what counts, and `automatic` what the checks gave."""

    automatic: float | None = None
    override: str | None = None  # the tutor's comment
    for_slips: float = 0  # the part of `automatic` that a near miss earned
    key: str = ""  # with --show-keys: the solution in this student's edition
    is_pending: bool = False  # a person has yet to mark it


class Result(Struct, frozen=True, kw_only=True):
    student: str
    name: str = ""
    status: Status
    total: float | None = None
    notes: list[str] = field(default_factory=list)  # for the instructor
    cause: Text | None = None
    language: str | None = None
    files: list[str] = field(default_factory=list)
    graded_file: str = ""
    edition: str = ""
    page: str = ""
    items: list[ItemResult] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)  # those of the notes that still need a person
    subtotal: float | None = None  # the sum of the items
    deductions: list[Override] = field(default_factory=list)  # with the item `late` for the rule's
    bonus: Override | None = None
    is_late: bool = False
    same_as: str = ""  # the student whose work this is
    passed: bool | None = None
    grade: str | None = None

    @property
    def note(self) -> str:
        return " ".join(self.notes)


class ItemInfo(Struct, frozen=True):
    """What the pages say about an item, whoever answered it."""

    id: str
    points: float
    title: Text
    checks: dict[str, Text]  # empty where the list of checks that held would give the key away
    revisit: Text | None
    key: str = ""
    explanation: Text | None = None
    shares: dict[str, float] = field(default_factory=dict)  # each check's points
    titles: dict[str, Text] = field(default_factory=dict)  # of all its checks
    shows_checks: bool = False  # to the student
    is_text: bool = False


class Copies(Struct, frozen=True):
    """Students whose hand-ins have something in common that chance does not explain."""

    evidence: list[str]  # what kind
    lines: list[str]  # the common ones
    excerpts: dict[str, str]  # for each student, the cells that hold them


class Gradesheet(Struct, frozen=True, kw_only=True):
    """The whole class. `results.json` is this, encoded."""

    format: int = FORMAT
    platform: str
    maximum: float
    items: list[ItemInfo]
    mistakes: dict[str, Text]
    overrides: list[Override]
    results: list[Result]
    decisions: list[Decision] | None = None  # those in force; 0.1.0 wrote none
    title: Text = Text("", "")  # the course's
    has_pass_mark: bool = False
    has_grades: bool = False
