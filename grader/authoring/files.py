"""Writes files for an author, and never over others."""

from pathlib import Path

from grader.common.errors import Refusal


def write_new(files: dict[Path, bytes]) -> None:
    for path, data in files.items():
        if path.exists() and path.read_bytes() != data:
            raise Refusal(f"{path} exists and differs; move it away or choose another folder.")
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
