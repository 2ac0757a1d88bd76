"""Runs one item's checks against one loaded notebook."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pytest

from grader.definition.collect import Check, Trial
from grader.definition.lab import Item
from grader.marking.checking import Failed
from grader.runner.kernel import ENDS_PROCESS, Kernel, Reply
from grader.runner.wire import Call, Fault, Returned, encode


class Proxy:
    """The `student` that a check receives."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self.exchanges: dict[bytes, tuple[Call, Reply]] = {}
        self.last: Call | None = None
        self.never_returns: Fault | None = None

    def __getattr__(self, name: str) -> Any:
        program, loaded = self._kernel.program, self._kernel.loaded
        if name not in program.functions + program.values:
            raise AttributeError(f"No answer cell defines {name}.")
        if name not in loaded.answers:
            raise Failed(loaded.faults.get(name, Fault("missing", name)))
        if name in program.functions:
            return lambda *args: self._ask(Call(name, list(args)))
        return self._ask(Call(name, None))

    def _ask(self, call: Call) -> Any:
        self.last, key = call, encode(call)
        if key not in self.exchanges:
            self.exchanges[key] = call, self.never_returns or self._kernel.call(call)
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

    @property
    def points(self) -> float:
        return self.item.rubric.score([name for name, held in self.outcomes.items() if held])

    @property
    def faults(self) -> list[Fault]:
        return [failed.why for _, failed in self.failures if isinstance(failed.why, Fault)]


def attempt(item: Item, kernel: Kernel) -> Attempt:
    done = Attempt(item, Proxy(kernel))
    for check in item.checks:
        if all(done.outcomes[name] for name in check.after):
            failures = [(check, failed) for _, failed in failing(check.graded, done.student)]
            done.outcomes[check.name] = not failures
            done.failures += failures
        else:
            done.outcomes[check.name] = None
    return done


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
