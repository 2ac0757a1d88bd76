"""What every platform has in common."""

import io
import math
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from grader.definition.lab import Lab
from grader.intake.files import File
from grader.intake.roster import Roster, Student, Upload
from grader.intake.students import Submission, by_entry, wrapper_depth
from grader.intake.tables import Sheets
from grader.records.hand_ins import Sender, Timing
from grader.records.results import Gradesheet, Result


@dataclass(frozen=True)
class Graded:
    """What goes back for one submission. Without a total, that is the page alone."""

    sender: Sender
    result: Result
    page: bytes
    had_deduction: bool  # in an earlier run


@dataclass(frozen=True)
class Download:
    platform: "Platform"
    submissions: list[Submission]
    strays: list[File]  # not named in the platform's way
    ignored: Sequence[str] = ()  # the reason for each notebook that is nobody's


LATE = Timing(None)


class Platform:
    """By itself, the plain folder."""

    key = "plain"  # as --platform takes it
    name = "plain folder"

    def __init__(self, lab: Lab) -> None:
        self.lab = lab

    def identify(self, file: File) -> Submission | None:
        """Whose file this is, if it is named in the platform's way."""
        return None

    def is_likely(self, submissions: Sequence[Submission]) -> bool:
        """Whether names that fit the platform's pattern were really made by it."""
        return True

    def recognise(self, files: Sequence[File], is_certain: bool) -> Download | None:
        """These files as the platform's download. Unless `is_certain`, that takes good evidence."""
        senders: dict[tuple[str, str], Submission] = {}
        strays = []
        for file in files:
            if sender := self.identify(file):
                submission = senders.setdefault((sender.student, sender.name), sender)
                submission.files.append(file)
                submission.timing = submission.timing or sender.timing
            else:
                strays.append(file)
        if not (submissions := list(senders.values())):
            return None
        depth = wrapper_depth(files)
        strays = [replace(file, parts=file.parts[depth:]) for file in strays if file.parts[-1]]
        others = by_entry([file for file in strays if file.is_notebook or file.is_zip])
        # Names deep in one student's folder must not pass for a download.
        first = submissions[0].files[0]
        is_at_the_top = bool(self.identify(replace(first, parts=first.parts[: depth + 1])))
        is_likely = (
            len(others) < len(submissions) + is_at_the_top
            and len({each.student for each in submissions}) == len(submissions)
            and self.is_likely(submissions)
        )
        return Download(self, submissions, strays) if is_certain or is_likely else None

    def handle_for(self, student: Student, partner: Sender) -> str:
        """Where feedback goes for one who shares `partner`'s work and has handed nothing in."""
        return ""

    def scores(self, senders: Iterable[Sender]) -> dict[str, dict[str, float]]:
        """`Sender.scores` as they are now, for each student of whom that can be told."""
        return {}

    def read_roster(self, sheets: Sheets) -> Roster | None:
        """The platform's own table of grades, if this is one."""
        return None

    def send_back(self, graded: Sequence[Graded], sheet: Gradesheet, has_table: bool) -> Upload:
        """The feedback, as the platform takes it."""
        return Upload()


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def scaled(total: float, maximum: float, theirs: float) -> str:
    """To two decimals, and never above the platform's maximum."""
    return f"{min(round(total / maximum * theirs, 2), math.floor(theirs * 100 + 1e-6) / 100):.10g}"
