"""The results folder. Files are staged first and then swapped in; others' files are kept."""

import hashlib
import itertools
import os
import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import current_thread, main_thread

import msgspec

from grader.intake.ignoring import OUTPUT_MARK
from grader.records.record import Record

RECORD, RESULTS, DECISIONS = "record.json", "results.json", "decisions.csv"
_STAGING = ".smoothing-lab-staging"
_OWN_FOLDERS = ("feedback/", "upload/")  # only here does a file of ours go when it is outdated


def replace_files(folder: Path, record: Record, files: Mapping[str, bytes]) -> list[Path]:
    """Returns where it put files that were in the way but not ours, or were edited since.

    The record is swapped in first, in one step. Any later run can make the rest from it.
    """
    before = {
        k: v for k, v in written_files(folder).items() if k in files or k.startswith(_OWN_FOLDERS)
    }
    after = {name: [_digest(data)] for name, data in files.items()}
    found = {
        name: _digest((folder / name).read_bytes())
        for name in {*before, *after}
        if (folder / name).exists()
    }
    changed = [name for name in files if found.get(name) not in after[name]]
    outgoing = [name for name in found if found[name] not in after.get(name, [])]
    foreign = sorted(name for name in outgoing if found[name] not in before.get(name, []))
    # While the files are being swapped, both versions count as ours.
    either = {name: before.get(name, []) + after.get(name, []) for name in {*before, *after}}
    staged = [(OUTPUT_MARK, msgspec.json.encode(either))]
    staged += [(name, files[name]) for name in changed]
    staged += [(OUTPUT_MARK, msgspec.json.encode(after))]

    staging = folder / _STAGING
    try:
        staging.mkdir(parents=True, exist_ok=True)
        for index, (_, data) in enumerate(staged):
            (staging / str(index)).write_bytes(data)
        for parent in {(folder / name).parent for name in changed}:
            parent.mkdir(parents=True, exist_ok=True)
        with _uninterrupted():
            write_record(folder, record)
            kept = _set_aside(folder, foreign)
            for name in set(outgoing) - set(files) - set(foreign):
                (folder / name).unlink()
            for index, (name, _) in enumerate(staged):
                os.replace(staging / str(index), folder / name)
            for parent in {(folder / name).parent for name in outgoing} - {folder}:
                with suppress(OSError):
                    parent.rmdir()  # if it is empty now
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return kept


def write_record(folder: Path, record: Record) -> None:
    draft = folder / f"{_STAGING}.json"
    try:
        with draft.open("wb") as file:
            file.write(msgspec.json.encode(record))
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, folder / RECORD)
    finally:
        draft.unlink(missing_ok=True)


def _set_aside(folder: Path, names: list[str]) -> list[Path]:
    places = (folder / "kept" / str(n) for n in itertools.count(1))
    place = next(place for place in places if not place.exists())
    for name in names:
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        os.replace(folder / name, place / name)
    return [place / name for name in names]


def written_files(folder: Path) -> dict[str, list[str]]:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        digests = msgspec.json.decode(
            (folder / OUTPUT_MARK).read_bytes(), type=dict[str, list[str]]
        )
        return {
            k: v for k, v in digests.items() if not Path(k).anchor and ".." not in Path(k).parts
        }
    return {}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C back until the end, since stopping here would mix old and new."""
    # Only the main thread can be interrupted.
    stops = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    received: list[int] = []
    handlers = {stop: signal.signal(stop, lambda n, _: received.append(n)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
    for number in received[:1]:
        signal.raise_signal(number)
