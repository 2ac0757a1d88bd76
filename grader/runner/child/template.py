"""A warm, confined process that forks a child on request. It never sees a notebook itself.

Standard input is a socket that first brings a line of settings. Then a request with two pipe ends
starts a child and is answered with its process id; a request with a process id ends that child.
"""

import gc
import json
import os
import signal
import socket
from pathlib import Path

from grader.runner.child import session, setup
from grader.runner.wire import Channel


def main(
    given: list[str], secrets: list[str], memory_mb: int, cpu_seconds: int, plots: bool
) -> None:
    gc.set_threshold(50_000)
    control = socket.socket(fileno=os.dup(0))
    try:
        from grader.runner.child import confine

        child_filter = confine.confine_template(list(map(Path, secrets)), memory_mb)
    except Exception as error:
        control.sendall(f"{type(error).__name__}: {error}".encode())
        return
    setup.prepare(plots)
    setup.warm_up(given)
    with open(os.devnull, "r+b") as nowhere:
        os.dup2(nowhere.fileno(), 0)
        os.dup2(nowhere.fileno(), 2)
    gc.freeze()  # a collection in a child would touch, and so copy, every page
    control.sendall(b"ready")

    children: set[int] = set()
    try:
        while (request := socket.recv_fds(control, 4, 2))[0]:
            pid, ends = int.from_bytes(request[0]), request[1]
            if not ends:
                children.remove(pid)
                _end(pid)
            elif pid := os.fork():
                children.add(pid)
            else:
                try:
                    control.close()
                    confine.confine_child(child_filter, cpu_seconds)
                    with open(ends[0], "rb") as incoming, open(ends[1], "wb") as outgoing:
                        session.serve(Channel(incoming, outgoing))
                finally:
                    os._exit(0)
            for end in ends:
                os.close(end)
            control.sendall(pid.to_bytes(4))
    finally:
        for pid in children:
            _end(pid)
        os._exit(0)


def _end(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


if __name__ == "__main__":
    main(**json.loads(input()))
