"""From the paths on the command line to the class: whose download it is, and who is in it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from grader.common.errors import Refusal, Unreadable
from grader.definition.lab import Lab
from grader.intake.files import File, forget_open_zips, on_disk, tidy, unzip, walk
from grader.intake.roster import Roster, plain_roster
from grader.intake.students import Submission, by_entry
from grader.intake.tables import Sheets
from grader.platforms.base import Platform
from grader.platforms.canvas import Canvas
from grader.platforms.ilias import Ilias
from grader.platforms.moodle import Moodle
from grader.platforms.nbgrader import Nbgrader

PLATFORMS = [Nbgrader, Moodle, Ilias, Canvas]  # the most distinctive layout first


def read_roster(path: Path, download: Platform) -> Roster:
    sheets = Sheets(path)
    for platform in PLATFORMS:
        if roster := platform(download.lab).read_roster(sheets):
            if type(download) not in (platform, Platform):
                raise Refusal(
                    f"{path} is for another platform ({platform.name}, not {download.name})."
                )
            return roster
    return plain_roster(sheets)


def find_class(
    lab: Lab, paths: Sequence[Path], excluded: Collection[Path] = ()
) -> tuple[Platform, list[Submission]]:
    platform = Platform(lab)
    identified: dict[tuple[str, str], Submission] = {}
    others: list[Submission] = []
    seen: set[tuple[str, tuple[int, ...]]] = set()
    for path in paths:
        files, origin = _list(path, excluded)
        files = [file for file in files if (file.path, file.members) not in seen]
        seen.update((file.path, file.members) for file in files)
        for candidate in [each(lab) for each in PLATFORMS]:
            if sorted_out := candidate.recognise(files):
                if identified and type(candidate) is not type(platform):
                    raise Refusal(f"Grade the {platform.name} and the {candidate.name} separately.")
                platform, (submissions, files) = candidate, sorted_out
                for new in submissions:
                    if (known := identified.setdefault((new.student, new.name), new)) is not new:
                        known.files += new.files
                        known.is_late |= new.is_late
                break
        entries = by_entry(files)
        for entry in entries:
            entry.origin = origin
        others += entries
    forget_open_zips()
    _tell_apart(others, {submission.student for submission in identified.values()})
    everyone = [*identified.values(), *others]
    if not everyone:
        raise Refusal(f"There is no submission in {', '.join(map(str, paths))}.")
    _number_namesakes(everyone)
    return platform, everyone


def _list(path: Path, excluded: Collection[Path]) -> tuple[list[File], tuple[str, ...]]:
    origin = tuple(tidy(part) for part in path.resolve().parts)
    if path.is_dir():
        files = list(walk(path.resolve(), excluded))
    elif path.resolve() in excluded:
        files = []
    else:
        files = [on_disk(path.resolve(), (tidy(path.name),))]
        if not files[0].is_zip:
            return files, origin[:-1]
        with suppress(Unreadable):  # it comes up again, as a row, when the file is marked
            files = unzip(files[0], ()) or files
            origin = (*origin[:-1], tidy(path.stem))
    with suppress(Unreadable):
        while len(files) == 1 and files[0].is_zip and (inner := unzip(files[0], files[0].parts)):
            files = inner
    return files, origin


def _tell_apart(submissions: list[Submission], taken: set[str]) -> None:
    """Names that collide take their folder's name, or are put behind it if it holds others too."""
    groups = defaultdict(list)
    for submission in submissions:
        groups[submission.student].append(submission)
    sharing = Counter(submission.origin for submission in submissions)
    for student, group in groups.items():
        if len(group) == 1 and student not in taken:
            continue
        # Upwards to the first folder that differs: ada/smoothing/lab.ipynb is ada.
        levels = range(1, min(len(submission.origin) for submission in group) + 1)
        up = next((n for n in levels if len({s.origin[-n] for s in group}) == len(group)), 1)
        for submission in group:
            folder = submission.origin[-up]
            is_alone = sharing[submission.origin] == 1
            submission.student = folder if is_alone else f"{folder}/{student}"


def _number_namesakes(submissions: list[Submission]) -> None:
    seen: set[str] = set()
    for submission in submissions:
        wanted, count = submission.student, 1
        while submission.student in seen:
            count += 1
            submission.student = f"{wanted} ({count})"
        seen.add(submission.student)
