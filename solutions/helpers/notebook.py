"""The helpers' link to the notebook: its names, its language, and safe calls into it."""

import json
import sys
import time
import warnings
from copy import deepcopy
from typing import Any

PATIENCE = 5.0
NAMES: dict[str, Any] = {}  # holds the notebook's globals under "all"
DATA: dict[str, Any] = {}


def connect(names: dict[str, Any], data: str) -> None:
    NAMES["all"] = names
    DATA.update(json.loads(data))


def lookup(name: str) -> Any:
    return NAMES["all"].get(name)


def word(section: str, key: str, /, **details: Any) -> str:
    return str(DATA["words"][section][key]).format(**details)


def decimal(value: float, form: str = ".2f") -> str:
    return format(value, form).replace(".", word("picture", "decimal_mark"))


class OutOfPatience(BaseException):
    """Not an Exception, so that a student's own `except` lets it through."""


def call(function: str, /, *args: Any) -> Any:
    """Call a function of the notebook quietly, on copies, and give up on an endless loop."""
    deadline = time.monotonic() + PATIENCE
    target, args = lookup(function), deepcopy(args)

    def watch(frame: Any, event: str, argument: Any) -> Any:
        if time.monotonic() > deadline:
            raise OutOfPatience
        return watch if frame.f_globals is NAMES["all"] else None

    earlier = sys.gettrace()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sys.settrace(watch)
        try:
            return target(*args)
        finally:
            sys.settrace(earlier)
