"""Sorts the files of a plain folder or zip by student."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from grader.intake.files import File

_SUFFIX = re.compile(r"(?<=.)(\.ipynb(\.\w+)?|\.tar\.gz|\.[a-z]\w{0,4}|\.7z)\s*$", re.IGNORECASE)
_COPY_MARK = re.compile(
    r" ?\(\d+\)|[ _-]+(copy|kopie) ?\d*|[ _-]+(v\d+|final|old|new|alt|neu)$", re.I
)


@dataclass
class Submission:
    student: str
    files: list[File] = field(default_factory=list)
    name: str = ""
    handle: str = ""  # what the platform calls this submission when feedback is sent back
    logins: list[str] = field(default_factory=list)  # what it may be, likeliest first
    is_late: bool = False
    origin: tuple[str, ...] = ()  # the folders above it, to tell namesakes apart


def stem(name: str) -> str:
    return _SUFFIX.sub("", name)


def wrapper_depth(files: Sequence[File]) -> int:
    """How many folders there are above the first place where the files part ways."""
    levels = zip(*(file.parts[:-1] for file in files), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def by_entry(files: Sequence[File]) -> list[Submission]:
    """Each entry is one student, once the folders that only wrap the class are looked through."""
    depth = wrapper_depth(files)
    entries = _entries(files, depth)
    if depth and not _is_class(entries, depth):
        entries = _entries(files, 0)
    return [Submission(student, own) for student, own in entries.items()]


def _entries(files: Sequence[File], depth: int) -> dict[str, list[File]]:
    entries = defaultdict(list)
    for file in files:
        name = file.parts[depth]
        is_folder = len(file.parts) > depth + 1 and not name.lower().endswith(".zip")
        entries[name if is_folder else stem(name)].append(file)
    return entries


def _is_class(entries: dict[str, list[File]], depth: int) -> bool:
    """Whether these are several students, and not one student's copies and data."""
    with_work = {
        _COPY_MARK.sub("", student)
        for student, files in entries.items()
        if any(file.is_notebook or file.is_zip for file in files)
    }
    are_folders = all(len(file.parts) > depth + 1 for own in entries.values() for file in own)
    return len(with_work) > 1 or (are_folders and len(entries) > 1)
