"""One session in a process of its own, on standard input and output. Runs on any system."""

import os
import sys

from grader.runner.child import session, setup
from grader.runner.wire import Channel


def main(plots: bool) -> None:
    setup.prepare(plots)
    with open(os.dup(0), "rb") as incoming, open(os.dup(1), "wb") as outgoing:
        with open(os.devnull, "r+b") as nowhere:
            for descriptor in range(3):
                os.dup2(nowhere.fileno(), descriptor)
        outgoing.write(b"ready" + os.getpid().to_bytes(4))
        outgoing.flush()
        session.serve(Channel(incoming, outgoing))


if __name__ == "__main__":
    main("plots" in sys.argv)
