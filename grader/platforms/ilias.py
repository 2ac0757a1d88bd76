"""ILIAS: the download of an exercise's submissions, and the multi-feedback zip."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from grader.intake.files import File
from grader.intake.roster import Upload
from grader.intake.students import Submission, wrapper_depth
from grader.platforms.base import LATE, Download, Graded, Platform, zipped
from grader.records.results import Gradesheet

# Last name, first name, login and id.
# Names may be empty, and all but the id may hold underscores.
_PERSON = re.compile(r".*_.*_.+_\d+")
_TEAM = re.compile(r"Team[ _]\d+")
_ABOVE_PERSON = re.compile(rf"Abgaben|Submissions|{_TEAM.pattern}")
_LATE = re.compile(r"(Versp(ae|ä)tete[ _]Abgabe|Late[ _]Submission)[ _]-", re.IGNORECASE)


class Ilias(Platform):
    key = "ilias"
    name = "ILIAS download"

    def identify(self, file: File) -> Submission | None:
        depth = _person_depth(file)
        if depth is None:
            return None
        *fields, number = file.parts[depth].split("_")
        return Submission(
            student=number,
            name=" ".join(fields[1::-1] if len(fields) == 3 else fields).strip(),
            handle=file.parts[depth],
            logins=["_".join(fields[start:]) for start in range(2, len(fields))],
            team=above if _TEAM.fullmatch(above := _above(file, depth)) else "",
            timing=LATE if any(map(_LATE.match, file.parts[depth + 1 :])) else None,
        )

    def is_likely(self, submissions: Sequence[Submission]) -> bool:
        firsts = [submission.files[0] for submission in submissions]
        if any(_ABOVE_PERSON.fullmatch(_above(file, _person_depth(file))) for file in firsts):
            return True
        # Otherwise it takes several folders that differ in their logins and begin with names.
        logins = {submission.logins[-1] for submission in submissions}
        is_numbered = any(re.search(r"\d", "".join(s.handle.split("_")[:2])) for s in submissions)
        return len(logins) == len(submissions) > 1 and not is_numbered

    def recognise(self, files: Sequence[File], is_certain: bool) -> Download | None:
        # Folders that all files share, such as hand_in_sheet_3, are nobody's.
        shared = files[0].parts[: wrapper_depth(files)] if files else ()
        top = len(list(takewhile(lambda name: not _ABOVE_PERSON.fullmatch(name), shared)))
        below = [replace(file, parts=file.parts[top:]) for file in files]
        if not (download := super().recognise(below, is_certain)):
            return None
        teams = defaultdict(list)
        for submission in download.submissions:
            teams[submission.team].append(submission)
        for members in [members for team, members in teams.items() if team]:
            work = [file for member in members for file in member.files if file.parts[-1]]
            timing = LATE if any(member.timing for member in members) else None
            for member in members:  # whoever uploaded a file, it is the team's
                member.files, member.timing = list(work or member.files), timing
        # ILIAS adds a spreadsheet of its own, which is nobody's hand-in.
        strays = [file for file in download.strays if not file.name.endswith(".xlsx")]
        return Download(self, download.submissions, strays)

    def send_back(self, graded: Sequence[Graded], sheet: Gradesheet, has_table: bool) -> Upload:
        totals = "enter the totals from grades.xlsx (ILIAS imports no grades)"
        if all(each.sender.team for each in graded):
            by_hand = "give each team its page from feedback/ (ILIAS takes no zip for teams)"
            return Upload(steps=[by_hand, totals])
        top = f"multi_feedback_{self.lab.name}_0"  # ILIAS checks neither the title nor the number
        pages = {f"{top}/{each.sender.handle}/feedback.html": each.page for each in graded}
        step = 'upload ilias_feedback.zip under "Multi-Feedback"'
        return Upload({"ilias_feedback.zip": zipped(pages)}, steps=[step, totals])


def _above(file: File, depth: int | None) -> str:
    return file.parts[depth - 1] if depth else ""


def _person_depth(file: File) -> int | None:
    """The folders above follow the downloader's language, so any depth will do."""
    depths = [n for n, part in enumerate(file.parts[:-1]) if _PERSON.fullmatch(part)]
    sure = [depth for depth in depths if _ABOVE_PERSON.fullmatch(_above(file, depth))]
    return sure[0] if sure else depths[-1] if depths else None
