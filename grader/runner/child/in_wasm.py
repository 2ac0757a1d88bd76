"""One session in Pyodide. `wasm/child.mjs` calls this, and provides the two devices."""

import asyncio
import os
import sys
import time
from collections.abc import Coroutine
from typing import Any

from grader.runner.child import session, setup
from grader.runner.wire import Channel


def prepare() -> None:
    setup.prepare(plots=False)
    setup.warm_up()
    vars(time).update(sleep=_sleep)
    vars(asyncio).update(sleep=_sleep_async, run=_run)


def serve(plots: bool) -> None:
    if plots:  # the stand-in did not do, and the real one is missing here
        del sys.modules["matplotlib"], sys.modules["matplotlib.pyplot"]
    os.chdir("/tmp")
    with open("/dev/channel", "rb") as incoming, open("/dev/channel", "wb") as outgoing:
        outgoing.write(b"ready")
        outgoing.flush()
        session.serve(Channel(incoming, outgoing))


def _sleep(seconds: float) -> None:
    with open("/dev/sleep", "w") as device:
        device.write(str(float(seconds)))


async def _sleep_async(seconds: float, result: Any = None) -> Any:
    _sleep(seconds)
    return result


def _run(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """JavaScript's event loop never gets a turn here, so only what does not wait for it can run."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        return done.value
    raise PermissionError("there is no event loop here")
