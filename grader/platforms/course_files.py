"""The files that nbgrader's later commands expect for each student in a course."""

import json
import secrets
import shutil
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from grader.definition.cells import answered_by, grade_id
from grader.platforms.base import Graded

_MARK = "smoothing_lab_copy"  # in each file that is ours to replace
_TIME, _SECRET = "timestamp.txt", "submission_secret.txt"


def submission_time(graded: Graded) -> datetime | None:
    return read_time(Path(graded.sender.handle))


def write_student_files(course: Path, assignment: str, notebook: str, graded: Graded) -> None:
    own = Path(Path(graded.sender.handle).parent.name, assignment)
    page, copy = course / "feedback" / own / f"{notebook}.html", course / "autograded" / own
    if graded.result.total is None:
        # Without a grade nbgrader makes no page, so ours goes where `release_feedback` looks.
        _prepare(page.parent, graded)
        page.write_bytes(graded.page + f"<!-- {_MARK} -->".encode())
        return
    if page.exists() and page.read_bytes().endswith(f"{_MARK} -->".encode()):
        shutil.rmtree(page.parent)  # or `generate_feedback` would take it for done
    released = course / "release" / assignment / f"{notebook}.ipynb"
    _write_copy(released, copy / released.name, graded)


def _write_copy(released: Path, copy: Path, graded: Graded) -> None:
    """The released notebook with the student's answers in it, for formgrader and feedback.

    Their own file will not do: nbgrader stops at cell metadata that we can do without.
    """
    is_current = submission_time(graded) in (None, read_time(copy.parent))
    is_nbgraders = copy.exists() and _MARK.encode() not in copy.read_bytes()
    _prepare(copy.parent, graded)
    if is_nbgraders and is_current:
        return  # keep it, as it has outputs too
    notebook = json.loads(released.read_bytes())
    sources = {item.id: item.answer for item in graded.result.items if item.answer}
    for cell in notebook["cells"]:
        source = sources.get(answered_by(cell), cell["source"])
        cell["source"] = "" if grade_id(cell) == "helpers" else source
    notebook["metadata"][_MARK] = True
    copy.write_text(json.dumps(notebook), "utf-8")


def _prepare(folder: Path, graded: Graded) -> None:
    """`release_feedback` stops for the whole class if one student lacks either file."""
    folder.mkdir(parents=True, exist_ok=True)
    time, secret = submission_time(graded), Path(graded.sender.handle, _SECRET)
    # A student could have made it a link, to have a file of the instructor's copied.
    known = secret.read_bytes()[:1000] if secret.is_file() and not secret.is_symlink() else b""
    (folder / _TIME).unlink(missing_ok=True)  # nbgrader leaves its files read-only
    (folder / _TIME).write_text(f"{time} UTC" if time else "")
    if known or not (folder / _SECRET).exists():
        (folder / _SECRET).unlink(missing_ok=True)
        (folder / _SECRET).write_bytes(known or secrets.token_hex().encode())


def read_time(folder: Path) -> datetime | None:
    try:
        stamp: datetime = parse_utc((folder / _TIME).read_text().strip())
    except (OSError, ValueError, OverflowError):
        return None
    return stamp
