"""Reads files saved on any system."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec
from bs4.dammit import UnicodeDammit

from grader.common.errors import Refusal

T = TypeVar("T")
# Latin-1 takes any bytes, so the library never has to guess.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]


class Document(msgspec.Struct, frozen=True):
    """A file's content, with the name that messages call it by."""

    name: str
    data: bytes


def decode(data: bytes) -> str:
    """By the byte order mark if there is one, else as UTF-8, else as Windows saves it."""
    return (UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or "") if data else ""


def read_toml(path: Path, form: type[T]) -> T:
    """A lab's TOML files are optional, so a missing one counts as empty."""
    try:
        text = decode(path.read_bytes()) if path.exists() else ""
        return msgspec.convert(tomllib.loads(text), form)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise Refusal(f"{path}: {error}") from error
