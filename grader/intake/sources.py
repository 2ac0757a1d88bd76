"""The paths on the command line: what each holds, and whether it is a class or one student."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.common.errors import Unreadable
from grader.definition.lab import Lab
from grader.intake.files import File, forget_open_zips, on_disk, tidy, unzip, walk
from grader.intake.hand_in import open_hand_in
from grader.intake.ignoring import sort_out
from grader.intake.names import essence, is_generic, stem
from grader.intake.students import Submission, by_entry, class_depth

_MOST_DRAFTS = 3  # with more differently named notebooks, a folder is a class


@dataclass(frozen=True)
class Source:
    """One PATH."""

    place: tuple[str, ...]  # the parts of its full path
    files: list[File]  # their names start below it
    ignored: list[str]

    @property
    def as_entry(self) -> list[File]:
        """Its files, as the folder above it would list them."""
        return [replace(file, parts=(self.place[-1], *file.parts)) for file in self.files]

    @property
    def is_single_file(self) -> bool:
        return any(not file.parts for file in self.files)


def list_paths(paths: Sequence[Path], excluded: Collection[Path]) -> list[Source]:
    """No file is listed twice, even if one path lies within another."""
    forget_open_zips()
    places = list(dict.fromkeys(path.resolve() for path in paths))
    folders = set(filter(Path.is_dir, places))
    return [
        _list(path, {*excluded, *folders} - {path})
        for path in places
        if path not in excluded and (path in folders or folders.isdisjoint(path.parents))
    ]


def plain_students(lab: Lab, sources: list[Source], may_be_students: bool) -> list[Submission]:
    """A folder or zip is either a class, or one student who is named after it."""
    classes = {
        source.place: by_entry(source.files, class_depth(source.files, lab), _origin(source))
        for source in sources
        if not source.is_single_file
    }
    authors = {place: _authors(lab, entries) for place, entries in classes.items()}
    # In ada/lab.ipynb or ada/ada.ipynb, the folder is the only name that there is.
    unnamed = {
        place
        for place, names in authors.items()
        if len(names) == 1
        and (is_generic(names[0], lab) or essence(names[0]) == essence(stem(place[-1])))
    }
    singles = sum(len(names) <= 1 for names in authors.values())
    # A PATH with up to `most` authors is one student, if the other PATHs look like students too.
    most, like_students = -1, max(len(unnamed), singles if singles > 2 else 0)
    if may_be_students and like_students > len(classes) / 2:
        most = _MOST_DRAFTS
    elif may_be_students and singles == len(classes):
        most = 1
    submissions = []
    entries: dict[tuple[str, ...], list[File]] = defaultdict(list)
    for source in sources:
        place = source.place
        is_whole = len(classes.get(place, [])) == 1 or len(sources) > 1
        if source.is_single_file or len(authors[place]) <= most or (place in unnamed and is_whole):
            entries[place[:-1]] += source.as_entry or [File("", (), (place[-1], ""))]
            continue
        for each in classes[place]:
            if len(sources) > 1 and is_generic(each.student, lab):
                each.reasons.append(f"Its name does not say whose it is; it lies in {place[-1]}.")
            elif 2 * singles > len(sources) and 1 < len(authors[place]) <= _MOST_DRAFTS:
                each.reasons.append(f"May be one student's draft; it lies in {place[-1]}.")
            submissions.append(each)
    named = [each for origin, files in entries.items() for each in by_entry(files, 0, origin)]
    # ontime/ada.ipynb and late/ada.ipynb look just like ada/hmm.ipynb and bob/hmm.ipynb.
    inner = [
        essence(names[0]) for place, names in authors.items() if names and place not in unnamed
    ]
    if 1 < len(inner) == len(named) <= _MOST_DRAFTS and len(set(inner)) == 1:
        for each in named:
            each.reasons.append("May be one student: each folder has a notebook of the same name.")
    return submissions + named


def _origin(source: Source) -> tuple[str, ...]:
    return *source.place[:-1], source.place[-1].removesuffix(".zip")


def _authors(lab: Lab, entries: list[Submission]) -> list[str]:
    """The entries that hold answers, with a person's versions as one. It stops after a few."""
    names: dict[tuple[str, ...], str] = {}
    for entry in entries:
        if len(names) > _MOST_DRAFTS:
            break
        if not all(each.is_blank for each in open_hand_in(entry.files, lab).notebooks):
            names[essence(entry.student)] = entry.student
    return list(names.values())


def _list(path: Path, excluded: Collection[Path]) -> Source:
    place = tuple(map(tidy, path.parts))
    if path.is_dir():
        files, ignored = sort_out(list(walk(path, excluded)))
    else:
        files, ignored = [file := on_disk(path, place[-1:])], []
        with suppress(Unreadable):  # it comes up again, as a row, when the file is read
            files, ignored = sort_out(unzip(file, ())) if file.is_zip else ([], [])
        if files in ([], [file]):
            return Source(place, [replace(file, parts=())], ignored)
    with suppress(Unreadable):  # a zip that only wraps the class
        while len(files) == 1 and files[0].is_zip:
            inner, reasons = sort_out(unzip(files[0], files[0].parts))
            if not inner:
                break
            files, ignored = inner, ignored + reasons
    return Source(place, files, ignored)
