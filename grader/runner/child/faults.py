"""Describes an exception by the student's own line."""

import re
import traceback
from types import ModuleType

from grader.runner.wire import Fault, FaultKind, shorten

_CELL_FILE = re.compile(r"<cell (\d+)>")


def cell_file(cell: int) -> str:
    return f"<cell {cell}>"


def describe(error: BaseException, earlier: dict[str, Fault]) -> Fault:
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
        case PermissionError():
            kind = FaultKind.DENIED
        case SyntaxError():
            kind = FaultKind.SYNTAX
        case ImportError(name=str(package)):
            kind, name = FaultKind.PACKAGE, package
        case AttributeError(obj=ModuleType(), name=str(attribute)):
            kind, name = FaultKind.VERSION, attribute
    message = error.msg if isinstance(error, SyntaxError) else error
    fault = Fault(kind, shorten(name, 200), shorten(str(message), 300))
    for frame, line in traceback.walk_tb(error.__traceback__):
        found = _CELL_FILE.fullmatch(frame.f_code.co_filename)
        if found and int(found[1]) and line:  # cell 0 is the lab's own
            fault.cell, fault.line = int(found[1]), line
    return fault
