"""Answers a notebook's calls with the reference solutions, for follow-through credit."""

from grader.definition.master import reference_cells
from grader.runner.kernel import Kernel, Program, Reply
from grader.runner.launch import Launcher
from grader.runner.wire import Call, Fault, Returned, encode

_REMEMBERED, _REMEMBERED_BYTES = 2000, 10_000
# The checks' inputs are the same for everybody, so most calls recur and need no process.
_replies: dict[bytes, Returned] = {}


class Lender:
    """The student chooses the arguments, so the reference too runs under their limits."""

    def __init__(self, launcher: Launcher, borrower: Program) -> None:
        program = Program(reference_cells(), borrower.functions, [], borrower.budget)
        self.kernel = Kernel(launcher, program)
        self.borrowed: set[str] = set()

    def __call__(self, call: Call) -> Reply:
        self.borrowed.add(call.name)
        key = encode(call)
        reply = _replies.get(key) or self.kernel.call(call)
        if not isinstance(reply, Returned):
            return Fault("raised")  # without its message, which could quote the reference
        if key not in _replies and len(key) + len(encode(reply)) < _REMEMBERED_BYTES:
            if len(_replies) == _REMEMBERED:
                _replies.clear()
            _replies[key] = reply
        return reply

    def close(self) -> None:
        self.kernel.close()
