"""Finds the notebooks among one student's files."""

import multiprocessing
import os
import re
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import PurePosixPath

from msgspec.structs import replace

from grader.common.decoding import decode
from grader.common.errors import Cause, Unreadable
from grader.common.words import say
from grader.definition.lab import Lab
from grader.intake.files import FILE_MB, File, forget_open_zips, unzip
from grader.intake.ignoring import sort_out
from grader.intake.notebook import CODE_MB, read_notebook
from grader.records.hand_ins import HandIn, Problem

NOTEBOOKS = 20
FILES = 50_000
EXPANDED_MB = 500
_WORTH_A_POOL = 100
_lab: Lab  # in a worker


def open_hand_ins(files: Sequence[Sequence[File]], lab: Lab, jobs: int | None) -> list[HandIn]:
    """On several cores, where forking makes that cheap and the class is large enough."""
    if len(files) < _WORTH_A_POOL or jobs == 1 or sys.platform != "linux":
        return [open_hand_in(own, lab) for own in files]
    context, workers = multiprocessing.get_context("fork"), min(jobs or os.cpu_count() or 1, 4)
    with ProcessPoolExecutor(workers, context, _start_worker, (lab,)) as pool:
        return list(pool.map(_open_in_worker, files, chunksize=10))


def _start_worker(lab: Lab) -> None:
    global _lab
    _lab = lab
    forget_open_zips()  # or all workers would share one position in each


def _open_in_worker(files: Sequence[File]) -> HandIn:
    return open_hand_in(files, _lab)


def open_hand_in(files: Sequence[File], lab: Lab) -> HandIn:
    try:
        return _open(files, lab)
    except Unreadable as error:
        return HandIn([file.name for file in files][:100], problems=[problem("", error)])


def problem(file: str, error: Unreadable) -> Problem:
    return Problem(file, say("cause", error.cause, **error.details))


def _open(files: Sequence[File], lab: Lab) -> HandIn:
    found: list[File] = []
    problems: list[Problem] = []
    ignored: list[str] = []
    expanded = 0
    for file in _with_zips_opened(files, problems, ignored):
        found.append(file)
        is_read = file.is_notebook or _may_be_notebook(file) or (file.is_zip and file.members)
        expanded += file.size if is_read and file.size <= FILE_MB << 20 else 0
        if expanded > EXPANDED_MB << 20:
            raise Unreadable(Cause.EXPANDS, mb=EXPANDED_MB)
        if len(found) > FILES:
            raise Unreadable(Cause.TOO_MANY, count=FILES)
    names = [f.name for f in sorted(found, key=lambda f: not f.is_notebook) if f.parts[-1]][:100]
    found.sort(key=lambda file: (-file.modified, file.name))
    named = [file for file in found if file.is_notebook or file.problem]
    if sum(file.is_notebook for file in named) > NOTEBOOKS:
        raise Unreadable(Cause.TOO_MANY_NOTEBOOKS, count=NOTEBOOKS)

    def script(name: str) -> str | None:
        for file in found:
            if file.parts[-1] == name and file.size < CODE_MB << 20:
                with suppress(Unreadable):
                    return decode(file.read())
        return None

    notebooks = []
    # A notebook is larger than the notes and settings that may lie beside it.
    renamed = sorted(filter(_may_be_notebook, found), key=lambda file: -file.size)[:NOTEBOOKS]
    for file in named + renamed:
        try:
            notebook = read_notebook(file.read(), lab, script)
            notebooks.append(replace(notebook, file=file.name, modified=file.modified))
        except Unreadable as error:
            problems += [problem(file.name, error)] * (file not in renamed)
    if not notebooks and not problems:
        only = Unreadable(Cause.NO_NOTEBOOK, files=", ".join(names[:10]))
        problems.append(problem("", only if names else Unreadable(Cause.NOTHING)))
    return HandIn(names, sorted(notebooks, key=lambda n: -n.modified), problems, ignored)


def _may_be_notebook(file: File) -> bool:
    """Browsers and mail programs rename notebooks, and Colab saves them without an ending."""
    suffix = PurePosixPath(file.parts[-1]).suffix.lower()
    is_renamed = re.match(r"\.(json|txt|bin|ip)", suffix) or not re.fullmatch(
        r"\.[a-z]\w{0,4}", suffix
    )
    return bool(is_renamed and file.parts[-1]) and not file.is_notebook and not file.problem


def _with_zips_opened(
    files: Sequence[File], problems: list[Problem], ignored: list[str]
) -> Iterator[File]:
    for file in files:
        yield file  # first, so that the caller can stop before a zip is opened
        if file.is_zip:
            try:
                inner, reasons = sort_out(unzip(file, file.parts))
            except Unreadable as error:
                problems.append(problem(file.name, error))
            else:
                ignored += reasons
                yield from _with_zips_opened(inner, problems, ignored)
