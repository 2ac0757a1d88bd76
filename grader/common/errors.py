"""The ways in which input can be turned down."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum, auto
from pathlib import Path


class Refusal(Exception):
    """The call cannot be carried out; the message tells the instructor why."""


class CannotConfine(Refusal):
    def __str__(self) -> str:
        return (
            f"Student code cannot be confined on this machine ({self.args[0]}).\n"
            "Add --no-sandbox to run it with your own rights, if you trust the submissions."
        )


def install_extra(name: str) -> str:
    return f'run pip install "PATH[{name}]", where PATH is the clone or the wheel'


class Cause(StrEnum):
    """Why a hand-in cannot be read. Each has its sentence under [cause] in words.toml."""

    EMPTY = auto()
    CUT_OFF = auto()
    CONFLICT = auto()
    PDF = auto()
    HTML = auto()
    NOT_JSON = auto()
    NOT_NOTEBOOK = auto()
    OTHER_LAB = auto()
    NO_NOTEBOOK = auto()
    NOTHING = auto()
    TOO_LARGE = auto()
    TOO_MUCH_CODE = auto()
    TOO_DEEP = auto()
    TOO_MANY = auto()
    TOO_MANY_NOTEBOOKS = auto()
    EXPANDS = auto()
    BAD_ZIP = auto()
    LOCKED_ZIP = auto()
    OUTSIDE = auto()
    LINK = auto()
    NO_ACCESS = auto()


class Unreadable(Exception):
    """One student's file cannot be graded. `details` fill the gaps in the cause's sentence."""

    def __init__(self, cause: Cause, **details: object) -> None:
        super().__init__(cause)
        self.cause = cause
        self.details = details


@contextmanager
def authors_errors(folder: Path) -> Iterator[None]:
    """Report an exception in the code under `folder` by its file and line."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        for file, line in reversed(places):
            if Path(file).is_relative_to(folder):
                raise Refusal(f"{file}, line {line}: {type(error).__name__}: {error}") from error
        raise
