"""Describes an exception by the student's own line."""

import ast
import re
import sys
import traceback
from contextlib import suppress
from difflib import get_close_matches
from types import FrameType, ModuleType

import numpy as np

from grader.runner.child.statements import split
from grader.runner.wire import Fault, FaultKind, shorten

_CELL_FILE = re.compile(r"<cell (\d+)>")
_NOT_IN_WASM = re.compile(
    "new thread|emscripten|OverflowError|int32|Maximum allowed|not supported\\W*$", re.I
)


def cell_file(cell: int) -> str:
    return f"<cell {cell}>"


def describe(error: BaseException, earlier: dict[str, Fault], cells: list[str]) -> Fault:
    """`earlier` says why a name was never defined, which explains a NameError better."""
    if isinstance(error, NameError) and (cause := earlier.get(error.name or "", earlier.get("*"))):
        return cause
    kind = FaultKind.RAISED
    name = type(error).__name__
    match error:
        case MemoryError():
            kind = FaultKind.MEMORY
        case RecursionError():
            kind = FaultKind.RECURSION
        case PermissionError() | FileNotFoundError():
            kind = FaultKind.DENIED
        case Exception() if sys.platform == "emscripten" and _NOT_IN_WASM.search(repr(error)):
            kind = FaultKind.PLATFORM
        case SyntaxError():
            kind = FaultKind.SYNTAX
        case ImportError(name=str(package)):
            kind, name = FaultKind.PACKAGE, package
        case AttributeError(obj=ModuleType(), name=str(attribute)) if not _is_typo(error):
            kind, name = FaultKind.VERSION, attribute
    message = error.msg if isinstance(error, SyntaxError) else error
    fault = Fault(kind, shorten(name, 200), shorten(str(message), 300))
    innermost = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        found = _CELL_FILE.fullmatch(frame.f_code.co_filename)
        if found and int(found[1]) and line:  # cell 0 is the lab's own
            fault.cell, fault.line = int(found[1]), line
            innermost = frame
    if innermost and "only 0-dimensional" in f"{error}{error.__cause__}":
        fault.kind = FaultKind.SCALAR if _has_one_entry(innermost, fault, cells) else fault.kind
    return fault


def _is_typo(error: AttributeError) -> bool:
    """Whether the module has nearly that name, and does not say that it once had this one."""
    name = error.name or ""
    close = [other for other in dir(error.obj) if abs(len(other) - len(name)) <= 1]
    was_there = re.search("removed|deprecated", str(error))
    return not was_there and bool(get_close_matches(name.lower(), close, 1, 0.75))


def _has_one_entry(frame: FrameType, fault: Fault, cells: list[str]) -> bool:
    """Whether the failing line computes an array of one entry, which older numpy took as a number.

    Newer numpy gives the same message for a longer array, which never worked.
    """
    nodes = [n for s in split(cells[fault.cell]) if isinstance(s, ast.stmt) for n in ast.walk(s)]
    for node in nodes:
        if isinstance(node, ast.expr) and node.lineno <= fault.line <= (node.end_lineno or 0):
            with suppress(Exception):
                value = eval(ast.unparse(node), {**frame.f_globals, **frame.f_locals})
                if isinstance(value, np.ndarray) and value.ndim and value.size == 1:
                    return True
    return False
