"""The helpers' link to the notebook: its names, its language, and safe calls into it."""

import ctypes
import json
import linecache
import threading
import warnings
from copy import deepcopy
from typing import Any

TIME_LIMIT = 5.0
NAMES: dict[str, Any] = {}  # holds the notebook's globals under "all"
DATA: dict[str, Any] = {}
DEPRECATIONS: list[dict[str, str]] = []  # lines that newer versions of a library will reject


def connect(names: dict[str, Any], data: str) -> None:
    NAMES["all"] = names
    DATA.update(json.loads(data))


def lookup(name: str) -> Any:
    return NAMES["all"].get(name)


def word(section: str, key: str, /, **details: Any) -> str:
    return str(DATA["words"][section][key]).format(**details)


def decimal(value: float, form: str = ".2f") -> str:
    return format(value, form).replace(".", word("picture", "decimal_mark"))


class TimeIsUp(BaseException):
    """Not an Exception, so that a student's own `except` lets it through."""


def call(function: str, /, *args: Any) -> Any:
    """Call a function of the notebook quietly, on copies, and give up on an endless loop."""
    target, args = lookup(function), deepcopy(args)
    # Unlike a signal, this works on every system and in every thread.
    interrupt = ctypes.c_ulong(threading.get_ident()), ctypes.py_object(TimeIsUp)
    alarm = threading.Timer(TIME_LIMIT, ctypes.pythonapi.PyThreadState_SetAsyncExc, interrupt)
    alarm.start()
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            warnings.simplefilter("default", DeprecationWarning)
            result = deepcopy(target(*args))  # the function may use the same array again
    finally:
        alarm.cancel()
    for each in caught:
        if "-packages" not in each.filename:
            line = linecache.getline(each.filename, each.lineno).strip() or function
            DEPRECATIONS.append({"line": line, "warning": " ".join(str(each.message).split())})
    return result
