"""Watches code as it runs, so that an endless loop can be stopped without threads or signals."""

import dis
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

_JUMP = bytes([dis.opmap["JUMP_BACKWARD"], 1]) if sys.version_info < (3, 12) else b""


def traced(step: Callable[[], None], function: Callable[..., Any], *args: Any) -> Any:
    """Calls `step` for each line that runs in the function's own notebook. It may raise."""

    def on_line(frame: FrameType, event: str, argument: Any) -> Any:
        step()
        return on_line

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_globals is not getattr(function, "__globals__", frame.f_globals):
            return None
        frame.f_trace_opcodes = _jumps_on_the_spot(frame.f_code)
        return on_line

    debugger = sys.gettrace()
    sys.settrace(on_call)
    try:
        return function(*args)
    finally:
        sys.settrace(debugger)


def _jumps_on_the_spot(code: CodeType) -> bool:
    """As `while True: pass` does, in which Python 3.11 sees no new line."""
    return _JUMP in code.co_code if _JUMP else False
