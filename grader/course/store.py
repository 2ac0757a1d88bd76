"""Opens the record in a results folder, for one writer at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import click
import msgspec
from filelock import FileLock, Timeout

from grader.common.errors import Refusal
from grader.course.folder import DECISIONS, RECORD, RESULTS, written_files
from grader.course.migration import migrate
from grader.definition.lab import Lab
from grader.records.record import RECORD_FORMAT, Record
from grader.records.results import FORMAT, Gradesheet

_LOCK = ".smoothing-lab.lock"


class _Stamp(msgspec.Struct):
    format: int


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


@contextmanager
def locked(folder: Path, seconds: float = -1) -> Iterator[None]:
    """Waits for any other run, at most for `seconds`. A failure leaves nothing of its making."""
    existing = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise Refusal(f"The results cannot be written to {folder}; use another --out.")
    was_there, had_lock, lock = folder.exists(), (folder / _LOCK).exists(), FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=max(seconds, 0), poll_interval=0.01)
    except Timeout:
        if seconds >= 0:
            raise Refusal(f"Another run is writing to {folder}; try again in a moment.") from None
        click.echo(f"Waiting for another run that is writing to {folder}.", err=True)
        lock.acquire()
    try:
        yield
    finally:
        if not (had_lock or (folder / RECORD).exists()):
            with suppress(OSError):
                (folder / _LOCK).unlink()
                if not was_there:
                    folder.rmdir()
        lock.release()


def read_record(folder: Path, lab: Path | None = None, rubric: Path | None = None) -> Record | None:
    """None for a new folder. `lab` and `rubric` help to make a record from results of 0.1.0."""
    advice = (
        f"Put it back from a backup. Or grade into a new folder, with {folder / DECISIONS} as "
        "--overrides if it is there."
    )
    for name, form, newest in [(RECORD, Record, RECORD_FORMAT), (RESULTS, Gradesheet, FORMAT)]:
        path = folder / name
        if not path.exists():
            continue
        data = path.read_bytes()
        try:
            if msgspec.json.decode(data, type=_Stamp).format > newest:
                raise Refusal(
                    f"{path} was written by a newer version; upgrade, or use another --out."
                )
            found: Record | Gradesheet = msgspec.json.decode(data, type=form)
        except (msgspec.DecodeError, UnicodeError) as error:
            if name == RESULTS and not written_files(folder):
                return None  # somebody else's, which will be set aside
            raise Refusal(
                f"{path} is damaged ({error}), and with it the decisions. {advice}"
            ) from error
        if isinstance(found, Record):
            return found
        if found.decisions is None:
            return migrate(found, Lab.load(lab, rubric), now())
    if written_files(folder) or (folder / RESULTS).exists():
        raise Refusal(f"{folder / RECORD} is missing, and with it the decisions. {advice}")
    return None
