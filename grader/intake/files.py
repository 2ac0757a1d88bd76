"""Lists and reads files alike, on disk or in zips. Nothing is ever unpacked to disk."""

import io
import os
import re
import stat
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

import msgspec

from grader.common.errors import Cause, Unreadable
from grader.common.words import UNPRINTABLE

FILE_MB = 100
FOLDER_DEPTH = 20
ZIP_DEPTH = 4
ZIP_ENTRIES = 200_000

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, NotImplementedError, ValueError, EOFError, OSError)


class File(msgspec.Struct, frozen=True):
    path: str  # on disk: the file itself, or the outermost zip
    members: tuple[int, ...]  # the way down through the zips
    parts: tuple[str, ...]  # as people see it; an empty folder ends in ""
    size: int = 0
    modified: float = 0
    problem: Cause | None = None

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    @property
    def depth(self) -> int:
        return len(self.parts) - (self.parts[-1] == "")

    @property
    def is_zip(self) -> bool:
        return self.parts[-1].lower().endswith(".zip") and not self.problem

    @property
    def is_notebook(self) -> bool:
        return bool(re.search(r"\.ipynb(\.json|\.txt)?$", self.parts[-1].strip(), re.IGNORECASE))

    def read(self) -> bytes:
        if self.problem:
            raise Unreadable(self.problem, why="permission denied")
        if self.size > FILE_MB << 20:
            raise Unreadable(Cause.TOO_LARGE, mb=FILE_MB)
        if not self.members:
            try:
                return Path(self.path).read_bytes()
            except OSError as error:
                raise Unreadable(Cause.NO_ACCESS, why=error.strerror) from error
        return _read_member(self.path, self.members)


def tidy(name: str) -> str:
    """One spelling for each umlaut and space, in any locale; escapes for the unprintable."""
    as_utf8 = name.encode(errors="surrogateescape").decode(errors="surrogateescape")
    name = re.sub(r"\s", " ", unicodedata.normalize("NFC", as_utf8))
    return UNPRINTABLE.sub(lambda found: quote(found[0], errors="surrogateescape"), name)


def on_disk(path: Path, parts: tuple[str, ...]) -> File:
    try:
        status = path.lstat()
    except OSError:
        return File(str(path), (), parts, problem=Cause.NO_ACCESS)
    problem = None if stat.S_ISREG(status.st_mode) else Cause.LINK
    return File(str(path), (), parts, status.st_size, status.st_mtime, problem)


def walk(folder: Path, excluded: Collection[Path], parts: tuple[str, ...] = ()) -> Iterator[File]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield File(str(folder), (), (*parts, ""), problem=Cause.NO_ACCESS)
        return
    if len(parts) > FOLDER_DEPTH:
        yield File(str(folder), (), (*parts, ""), problem=Cause.TOO_DEEP)
        return
    if parts and not entries:
        yield File(str(folder), (), (*parts, ""))
    for entry in entries:
        path, below = Path(entry.path), (*parts, tidy(entry.name))
        if path not in excluded:
            is_folder = entry.is_dir(follow_symlinks=False)
            yield from walk(path, excluded, below) if is_folder else [on_disk(path, below)]


def unzip(archive: File, prefix: tuple[str, ...]) -> list[File]:
    if len(archive.members) >= ZIP_DEPTH:
        raise Unreadable(Cause.TOO_DEEP)
    if archive.members and archive.size > FILE_MB << 20:
        raise Unreadable(Cause.TOO_LARGE, mb=FILE_MB)
    entries = _open_zip(archive.path, archive.members).infolist()
    if len(entries) > ZIP_ENTRIES:
        raise Unreadable(Cause.TOO_MANY, count=ZIP_ENTRIES)
    files = []
    for index, entry in enumerate(entries):
        steps = re.split(r"[/\\]", entry.filename)
        parts = [tidy(step) for step in steps if step not in ("", ".", "..")]
        is_folder = not steps[-1]
        if parts:
            modified = time.mktime((*entry.date_time, 0, 0, -1))
            place = (*prefix, *parts[: FOLDER_DEPTH + 1], *[""] * is_folder)
            way, problem = (*archive.members, index), _problem(entry, steps)
            files.append(File(archive.path, way, place, entry.file_size, modified, problem))
    return files


def _problem(entry: zipfile.ZipInfo, steps: list[str]) -> Cause | None:
    if ".." in steps or not steps[0] or re.fullmatch("[A-Za-z]:", steps[0]):
        return Cause.OUTSIDE
    if stat.S_ISLNK(entry.external_attr >> 16):
        return Cause.LINK
    if len(steps) > FOLDER_DEPTH + 1:
        return Cause.TOO_DEEP
    # zipfile bounds what it inflates at a time for these two methods only.
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return Cause.LOCKED_ZIP
    return None


def _read_member(path: str, members: tuple[int, ...]) -> bytes:
    archive = _open_zip(path, members[:-1])
    entry = archive.infolist()[members[-1]]
    try:
        with archive.open(entry) as stream:
            return stream.read(entry.file_size + 1)  # no more than it declared
    except _ZIP_ERRORS as error:
        raise Unreadable(Cause.BAD_ZIP, why=error) from error


@lru_cache(maxsize=ZIP_DEPTH)
def _open_zip(path: str, members: tuple[int, ...]) -> zipfile.ZipFile:
    source = io.BytesIO(_read_member(path, members)) if members else path
    try:
        try:  # macOS writes UTF-8 names without saying so
            return zipfile.ZipFile(source, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            return zipfile.ZipFile(source, metadata_encoding="cp850")
    except _ZIP_ERRORS as error:
        raise Unreadable(Cause.BAD_ZIP, why=error) from error


forget_open_zips = _open_zip.cache_clear
