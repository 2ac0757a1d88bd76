"""Makes a process ready for notebooks. A template does that once, for all its children."""

import builtins
import io
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from grader.runner import wire
from grader.runner.child import plotting, session

_SAMPLE = [
    "import numpy as np",
    "def f(x):\n    'Doc'\n    return (x * x).sum(axis=1) / x[:, 0], np.allclose(x, 1)",
    "y = {'a': f(np.ones((2, 2)) @ np.eye(2))}",
    "%a",
]
_print = print


class DoesNothing:
    """Takes the place of IPython and of the lab's helpers: every method does nothing."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *args, **keywords: None

    def getoutput(self, command: str) -> NoReturn:
        """IPython's `x = !command`, whose result would be missed."""
        raise PermissionError("no command can be run here")


def _quiet_print(*values: Any, file: Any = None, **options: Any) -> None:
    """Nobody reads standard output, and printing an array takes longer than most answers do."""
    is_unread = file is None and sys.stdout is sys.__stdout__
    _print(*() if is_unread else values, file=file, **options)


def prepare(plots: bool) -> None:
    stand_ins = {"get_ipython": DoesNothing, "lab": DoesNothing()}
    vars(builtins).update(stand_ins, print=_quiet_print, display=_quiet_print)
    plotting.set_up(is_real=plots)
    for name in [name for name in sys.modules if name.partition(".")[0] == "grader"]:
        del sys.modules[name]


def warm_up(given: Sequence[str] = ()) -> None:
    """Python and numpy set much up on first use. `given` has the lab's set-up cells."""
    args, result = [np.ones((2, 2))], [np.ones(2), True]
    requests: list[wire.Message] = [wire.Load([cell], [], {}, [], [], [], False) for cell in given]
    requests += [
        wire.Load(_SAMPLE, ["f"], {"y": ("TrueFalse", {"keys": "a"})}, [], [], [], False),
        wire.Calls([wire.Call("f", args).key]),
        wire.Search("f", [(args, result)], [], [], 1),
    ] * 4
    pipe = io.BytesIO()
    for request in requests:
        wire.Channel(pipe, pipe).send(request)
    pipe.seek(0)
    with suppress(wire.Garbled):
        session.serve(wire.Channel(pipe, io.BytesIO()))
