"""Answers a notebook's calls with the reference solutions."""

from grader.runner.kernel import Kernel, Reply
from grader.runner.wire import Call, Fault, FaultKind, Returned

_REMEMBERED, _REMEMBERED_BYTES = 2000, 10_000


class Lender:
    """The student chooses the arguments, so the reference too runs confined and under limits.

    The checks' inputs are the same for everybody, so most calls are found in `replies`.
    """

    def __init__(self, reference: Kernel, replies: dict[bytes, Returned]) -> None:
        self.reference = reference
        self.replies = replies
        self.borrowed: set[str] = set()

    def __call__(self, call: Call) -> Reply:
        self.borrowed.add(call.name)
        if (key := call.key) in self.replies:
            return self.replies[key]
        reply = self.reference.call(call)
        if not isinstance(reply, Returned):
            # Without its message, which could quote the reference.
            return Fault(reply.kind if reply.kind.ends_process else FaultKind.RAISED)
        if len(self.replies) < _REMEMBERED and len(key) + len(reply.key) < _REMEMBERED_BYTES:
            self.replies[key] = reply
        return reply
