"""From the paths on the command line to the class: whose download it is, and who is in it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.common.errors import Refusal
from grader.definition.lab import Lab
from grader.intake.files import File
from grader.intake.roster import Roster, plain_roster
from grader.intake.sources import Source, list_paths, plain_students
from grader.intake.students import Submission, by_entry, tell_apart
from grader.intake.tables import Sheets
from grader.platforms.base import Download, Platform
from grader.platforms.canvas import Canvas
from grader.platforms.ilias import Ilias
from grader.platforms.moodle import Moodle
from grader.platforms.nbgrader import Nbgrader

PLATFORMS = [Nbgrader, Moodle, Ilias, Canvas]  # the most distinctive layout first


@dataclass(frozen=True)
class Found:
    platform: Platform
    submissions: list[Submission]
    ignored: list[str]  # the reason for each notebook that is nobody's


def find_class(
    lab: Lab, paths: Sequence[Path], excluded: Collection[Path] = (), named: str | None = None
) -> Found:
    """`named` is the platform, if the instructor has said which it is."""
    sources = list_paths(paths, excluded)
    platforms = [each(lab) for each in PLATFORMS if named in (None, each.key)]
    downloads, plain = _recognise(platforms, sources, is_certain=bool(named))
    if named and platforms and not downloads:
        raise Refusal(f"No file is named as in a {platforms[0].name}; check --platform.")
    if len(kinds := sorted({download.platform.name for download in downloads})) > 1:
        raise Refusal(f"Grade the {' and the '.join(kinds)} separately.")

    identified: dict[tuple[str, str], Submission] = {}
    for new in [submission for download in downloads for submission in download.submissions]:
        if (known := identified.setdefault((new.student, new.name), new)) is not new:
            known.files += new.files
            known.timing = new.timing or known.timing
    others = [s for each in downloads for s in by_entry(each.strays, origin=("download",))]
    others += plain_students(lab, plain, may_be_students=len(sources) > 1 and not downloads)
    if not (everyone := [*identified.values(), *others]):
        raise Refusal(f"There is no submission in {', '.join(map(str, paths))}.")
    tell_apart(everyone, lab)
    ignored = [reason for each in sources for reason in each.ignored]
    ignored += [reason for each in downloads for reason in each.ignored]
    return Found(downloads[0].platform if downloads else Platform(lab), everyone, ignored)


def platform_for(key: str, lab: Lab) -> Platform:
    return next((each for each in PLATFORMS if each.key == key), Platform)(lab)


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


def _recognise(
    platforms: list[Platform], sources: list[Source], is_certain: bool
) -> tuple[list[Download], list[Source]]:
    """A download is one PATH, or PATHs that lie side by side, as in `grade download/*`."""

    def download(files: list[File]) -> Download | None:
        return next(filter(None, (each.recognise(files, is_certain) for each in platforms)), None)

    downloads, plain, neighbours = [], [], defaultdict(list)
    for source in sources:
        if not source.is_single_file and (found := download(source.files)):
            downloads.append(found)
        else:
            neighbours[source.place[:-1]].append(source)
    for group in neighbours.values():
        if found := download([file for source in group for file in source.as_entry]):
            downloads.append(found)
        else:
            plain += group
    return downloads, plain
