"""Hand-ins: all that marking needs of the files that a student sent."""

from msgspec import Struct, field

from grader.common.words import LANGUAGES, Text


class Notebook(Struct, frozen=True, omit_defaults=True):
    code: list[str]  # without the cells that the lab shipped for pictures and self-checks
    prose: str = ""  # text cells that the lab did not ship
    language: str = LANGUAGES[0]
    ticks: list[str] = field(default_factory=list)  # items whose stored self-check shows ✓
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
