"""Bytes to text, for files saved on any system."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> str:
    """By the byte order mark if there is one, else as UTF-8, else as Windows saves it."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
