"""Lab, rubric and roster: those given to this run, or else those that the record remembers."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from grader.common.decoding import Document
from grader.common.errors import Refusal
from grader.definition.lab import BUNDLED, Lab
from grader.intake.roster import Roster
from grader.platforms.base import Platform
from grader.platforms.find import read_roster
from grader.records.record import Inputs


@contextmanager
def opened_lab(
    inputs: Inputs, folder: Path | None = None, rubric: Path | None = None
) -> Iterator[Lab]:
    is_remembered = inputs.rubric and (inputs.is_rubric_given or not folder)
    source = rubric or (Document("in the record", inputs.rubric) if is_remembered else None)
    if folder or not inputs.lab_files:
        yield Lab.load(folder, source)
        return
    with _unpacked(inputs.lab_files) as unpacked:
        yield Lab.load(unpacked, source)


def load_roster(inputs: Inputs, platform: Platform, given: Path | None = None) -> Roster:
    if given:
        return read_roster(given, platform)
    if not inputs.roster_name:
        return Roster([])
    with _unpacked({f"remembered-{inputs.roster_name}": inputs.roster}) as path:
        return read_roster(path, platform)


def remember(
    inputs: Inputs, lab: Lab, folder: Path | None, rubric: Path | None, roster: Path | None
) -> Inputs:
    is_given = inputs.is_rubric_given or bool(rubric)
    inputs = replace(inputs, rubric=lab.rubric_file.data, is_rubric_given=is_given)
    if folder:
        own = {} if lab.folder == BUNDLED else lab.files
        files = {f"{lab.name}/{name}": data for name, data in own.items()}
        inputs = replace(inputs, lab_files=files, lab_path=str(lab.folder) if own else "")
    if roster:
        inputs = replace(inputs, roster=roster.read_bytes(), roster_name=roster.name)
    return inputs


def lab_remarks(inputs: Inputs) -> list[str]:
    """Says so if the lab has been edited since the record took its copy."""
    paths = {
        Path(inputs.lab_path, k.partition("/")[2]): data for k, data in inputs.lab_files.items()
    }
    if any(path.is_file() and path.read_bytes() != data for path, data in paths.items()):
        return [f"{inputs.lab_path} has changed since it was given; pass it as --lab to use that."]
    return []


@contextmanager
def _unpacked(files: Mapping[str, bytes]) -> Iterator[Path]:
    """Yields the one file or folder at their top."""
    with tempfile.TemporaryDirectory("", "smoothing-lab-") as scratch:
        folder = Path(scratch).resolve()
        for name, data in files.items():
            if not (path := (folder / name).resolve()).is_relative_to(folder):
                raise Refusal(f"The record is damaged: it holds a file named {name}.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        yield next(folder.iterdir())
