"""Hand-ins: all that marking needs of the files that a student sent."""

from msgspec import Struct, field

from grader.common.digest import digest
from grader.common.words import LANGUAGES, Text


class Sender(Struct, kw_only=True, omit_defaults=True):
    """Who handed something in, as far as the files' names say."""

    student: str
    name: str = ""
    handle: str = ""  # what the platform calls their submission when feedback is sent back
    logins: list[str] = field(default_factory=list)  # what theirs may be, likeliest first
    team: str = ""  # where the platform names only the member who uploaded
    # What tutors have given on the platform itself, as a share of each item's points.
    scores: dict[str, float] = field(default_factory=dict)


class Timing(Struct, frozen=True):
    """What a platform says about the time of an upload."""

    seconds_late: float | None  # None: late, but it does not say by how much
    time: str = ""  # in the platform's own words; it only tells one upload from another


class Notebook(Struct, frozen=True, omit_defaults=True):
    code: list[str]  # without the cells that the lab shipped for pictures and self-checks
    prose: str = ""  # text cells that the lab did not ship
    language: str = LANGUAGES[0]
    ticks: list[str] = field(default_factory=list)  # items whose stored self-check shows ✓
    traces: list[str] = field(default_factory=list)  # of its edition
    written: dict[str, str] = field(default_factory=dict)  # answers that a person marks
    has_hidden_tests: bool = False  # as the instructor's own notebook does
    is_blank: bool = False  # it has no answer, as far as can be told without running it
    is_doubtful: bool = False  # it may be another lab's, with a name or two in common
    file: str = ""
    modified: float = 0


class Problem(Struct, frozen=True):
    """Why a file cannot be read. Without a `file`, it concerns the whole hand-in."""

    file: str
    cause: Text


class HandIn(Struct, frozen=True, omit_defaults=True):
    files: list[str]
    notebooks: list[Notebook] = field(default_factory=list)  # newest first
    problems: list[Problem] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # the reason for each notebook left unread

    @property
    def content(self) -> str:
        """The same for the same work, whatever its files are called."""
        notebooks = {
            digest(each.code, each.prose, each.ticks, each.traces) for each in self.notebooks
        }
        return digest(sorted(notebooks), sorted({each.cause.en for each in self.problems}))
