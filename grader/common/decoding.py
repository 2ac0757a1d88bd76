"""Bytes to text, for files saved on any system."""

from bs4.dammit import UnicodeDammit

# Latin-1 takes any bytes, so the library never has to guess.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]


def decode(data: bytes) -> str:
    """By the byte order mark if there is one, else as UTF-8, else as Windows saves it."""
    return (UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or "") if data else ""
