"""Runs one item's checks against one loaded notebook."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pytest

from grader.definition.collect import Check, Trial
from grader.definition.lab import Item
from grader.marking.checking import Failed
from grader.runner.kernel import ENDS_PROCESS, Kernel, Reply
from grader.runner.wire import Call, Fault, Loaded, Returned, encode

Exchanges = dict[bytes, tuple[Call, Reply]]


class Proxy:
    """The `student` that a check receives."""

    def __init__(self, kernel: Kernel, loaded: Loaded) -> None:
        self._kernel = kernel
        self._prefetched: dict[bytes, Reply] = {}
        self.loaded = loaded
        self.exchanges: Exchanges = {}
        self.last: Call | None = None
        self.never_returns: Fault | None = None

    def __getattr__(self, name: str) -> Any:
        program, loaded = self._kernel.program, self.loaded
        if name not in program.functions + program.values:
            raise AttributeError(f"No answer cell defines {name}.")
        if name not in loaded.answers:
            raise Failed(loaded.faults.get(name, Fault("missing", name)))
        if name in program.functions:
            return lambda *args: self._ask(Call(name, list(args)))
        return self._ask(Call(name, None))

    def prefetch(self, calls: dict[bytes, Call]) -> None:
        """One exchange for many calls is much quicker than one for each."""
        replies = self._kernel.call_many(list(calls.values()))
        self._prefetched = dict(zip(calls, replies, strict=False))

    def _ask(self, call: Call) -> Any:
        self.last, key = call, encode(call)
        if key not in self.exchanges:
            known = self.never_returns or self._prefetched.get(key)
            self.exchanges[key] = call, known or self._kernel.call(call)
        reply = self.exchanges[key][1]
        if isinstance(reply, Returned):
            return reply.value
        is_all_so_far = not any(isinstance(r, Returned) for _, r in self.exchanges.values())
        if reply.kind in ENDS_PROCESS and is_all_so_far and call.args is not None:
            self.never_returns = reply
        raise Failed(reply)


@dataclass
class Attempt:
    item: Item
    student: Proxy
    outcomes: dict[str, bool | None] = field(default_factory=dict)
    failures: list[tuple[Check, Failed]] = field(default_factory=list)
    lent: list[str] = field(default_factory=list)
    is_promising: bool = False
    previewed: Exchanges = field(default_factory=dict)

    def preview(self) -> None:
        """Try the first public case before the process has seen anything graded.

        Most mistakes show there, and the feedback then needs no process of its own.
        """
        trials = self.item.checks[0].public[:1]
        self.is_promising = bool(trials) and not list(failing(trials, self.student))
        self.previewed = dict(self.student.exchanges)

    def run(self) -> None:
        if self.is_promising:
            self.student.prefetch(self.item.graded_calls)
        for check in self.item.checks:
            if all(self.outcomes[name] for name in check.after):
                failures = [(check, failed) for _, failed in failing(check.graded, self.student)]
                self.outcomes[check.name] = not failures
                self.failures += failures
            else:
                self.outcomes[check.name] = None

    @property
    def points(self) -> float:
        return self.item.rubric.score([name for name, held in self.outcomes.items() if held])

    @property
    def faults(self) -> list[Fault]:
        return [failed.why for _, failed in self.failures if isinstance(failed.why, Fault)]


def failing(trials: Iterable[Trial], student: Proxy) -> Iterable[tuple[Trial, Failed]]:
    """Goes on after a wrong value, since every case helps to tell mistakes apart."""
    for trial in trials:
        try:
            trial.run(student)
        except Failed as failed:
            yield trial, failed.with_traceback(None)
            if isinstance(failed.why, Fault) and failed.why.kind in {*ENDS_PROCESS, "missing"}:
                return
        except (AssertionError, pytest.fail.Exception):
            yield trial, Failed()
