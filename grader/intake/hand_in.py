"""Finds the notebooks among one student's files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.common.errors import Cause, Unreadable
from grader.definition.lab import Lab
from grader.intake.files import FILE_MB, File, unzip
from grader.intake.notebook import Notebook, read_notebook

NOTEBOOKS = 20
FILES = 50_000
EXPANDED_MB = 500


@dataclass
class HandIn:
    names: list[str] = field(default_factory=list)
    notebooks: list[tuple[str, Notebook]] = field(default_factory=list)  # newest first
    problems: list[tuple[str, Unreadable]] = field(default_factory=list)


def open_hand_in(files: Sequence[File], lab: Lab) -> HandIn:
    hand_in = HandIn()
    found: list[File] = []
    expanded = 0
    for file in _with_zips_opened(files, hand_in):
        found.append(file)
        is_read = file.is_notebook or _may_be_notebook(file) or (file.is_zip and file.members)
        expanded += file.size if is_read and file.size <= FILE_MB << 20 else 0
        if expanded > EXPANDED_MB << 20:
            raise Unreadable(Cause.EXPANDS, mb=EXPANDED_MB)
        if len(found) > FILES:
            raise Unreadable(Cause.TOO_MANY, count=FILES)
    hand_in.names = [file.name for file in found if file.parts[-1]][:100]
    found.sort(key=lambda file: (-file.modified, file.name))
    if sum(file.is_notebook for file in found) > NOTEBOOKS:
        raise Unreadable(Cause.TOO_MANY_NOTEBOOKS, count=NOTEBOOKS)

    def try_reading(file: File) -> Unreadable | None:
        try:
            hand_in.notebooks.append((file.name, read_notebook(file.read(), lab)))
        except Unreadable as error:
            return error.with_traceback(None)  # the frames hold the file's bytes
        return None

    for file in found:
        if (file.is_notebook or file.problem) and (error := try_reading(file)):
            hand_in.problems.append((file.name, error))
    if not hand_in.notebooks:
        for file in [file for file in found if _may_be_notebook(file)][:NOTEBOOKS]:
            try_reading(file)
    if not hand_in.notebooks and not hand_in.problems:
        only = ", ".join(hand_in.names[:10])
        raise Unreadable(Cause.NO_NOTEBOOK, files=only) if only else Unreadable(Cause.NOTHING)
    return hand_in


def _may_be_notebook(file: File) -> bool:
    """Browsers and mail programs rename notebooks."""
    suffix = PurePosixPath(file.parts[-1]).suffix.lower()
    is_renamed = suffix in ("", ".json", ".txt") or suffix.startswith(".ip")
    return is_renamed and bool(file.parts[-1]) and not file.is_notebook and not file.problem


def _with_zips_opened(files: Sequence[File], hand_in: HandIn) -> Iterator[File]:
    for file in files:
        yield file  # first, so that the caller can stop before a zip is opened
        if file.is_zip:
            try:
                inner = unzip(file, file.parts)
            except Unreadable as error:
                hand_in.problems.append((file.name, error.with_traceback(None)))
            else:
                yield from _with_zips_opened(inner, hand_in)
