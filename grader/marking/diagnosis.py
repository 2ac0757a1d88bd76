"""Names the known mistake behind a wrong answer, from its results alone."""

from copy import deepcopy
from types import ModuleType
from typing import Any

from grader.marking.attempt import Attempt
from grader.runner.wire import Returned
from grader.student.compare import RAISES, fits


class Diagnoser:
    def __init__(self, reference: ModuleType) -> None:
        self._reference = reference
        self._known: dict[bytes, list[Any]] = {}  # a call's right result, then each mistake's

    def known_mistake(self, attempt: Attempt) -> str | None:
        """The one mistake that gives the student's results on every case tried."""
        item, results, known = attempt.item, [], []
        for key, (call, reply) in attempt.student.exchanges.items():
            if call.name == item.id and call.args is not None:
                if key not in self._known:
                    right = getattr(self._reference, item.id)(*deepcopy(call.args))
                    self._known[key] = [right, *(m.result(call.args) for m in item.mistakes)]
                results.append(reply.value if isinstance(reply, Returned) else RAISES)
                known.append(self._known[key])
        fitting = [
            mistake.id
            for n, mistake in enumerate(item.mistakes, 1)
            if fits(results, [row[n] for row in known], [row[0] for row in known])
        ]
        return fitting[0] if len(fitting) == 1 else None
