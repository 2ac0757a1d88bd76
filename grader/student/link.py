"""The helpers' link to the notebook: its names, its language, and safe calls into it."""

import ast
import io
import json
import linecache
import time
import warnings
from contextlib import redirect_stdout
from copy import deepcopy
from typing import Any

from grader.student.tracing import traced

TIME_LIMIT = 5.0
NAMES: dict[str, Any] = {}  # holds the notebook's globals under "all"
DATA: dict[str, Any] = {}
DEPRECATIONS: list[dict[str, str]] = []  # lines that newer versions of a library will reject


def connect(names: dict[str, Any], data: str) -> None:
    """Also defines all that the set-up and the blank answers would, unless it is there."""
    NAMES["all"] = names
    DATA.update(json.loads(data))
    given: dict[str, Any] = {}
    with redirect_stdout(io.StringIO()):
        exec(DATA["given"], given)
    for item in DATA["items"].values():
        given |= {name: ast.literal_eval(blank) for name, blank in item.get("blank", {}).items()}
    names.update({name: value for name, value in given.items() if name not in names})
    print(word("check", "ready"))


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
    deadline = time.monotonic() + TIME_LIMIT

    def watch_the_time() -> None:
        if time.monotonic() > deadline:
            raise TimeIsUp

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", DeprecationWarning)
        result = traced(watch_the_time, target, *args)
    for each in caught:
        if "-packages" not in each.filename:
            line = linecache.getline(each.filename, each.lineno).strip() or function
            DEPRECATIONS.append({"line": line, "warning": " ".join(str(each.message).split())})
    return deepcopy(result)  # the function may use the same array again
