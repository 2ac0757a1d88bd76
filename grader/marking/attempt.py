"""An attempt: one item's checks, run against the notebook in one scope."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import pytest

from grader.definition.checks import Check, Failed, Trial
from grader.definition.editions import Questions
from grader.definition.items import Item
from grader.runner.kernel import Kernel, Reply, Scope
from grader.runner.wire import Call, Fault, FaultKind, Loaded, Returned

Exchanges = dict[bytes, tuple[Call, Reply]]
_REMEMBERED = 20  # ways of passing one trial


class Proxy:
    """The `student` that a check receives. It makes each call only once."""

    def __init__(
        self, kernel: Kernel, loaded: Loaded, answer: Callable[[Call], Reply] | None = None
    ) -> None:
        """`answer` takes the calls in the kernel's place."""
        self.kernel = kernel
        self._answer = answer or kernel.call
        self.loaded = loaded
        self.exchanges: Exchanges = {}
        self.asked: list[Call] = []  # by the trial under way
        self.never_returns: Fault | None = None
        self.has_seen_questions = False  # then a check's outcome depends on more than the replies

    @property
    def questions(self) -> Questions:
        self.has_seen_questions = True
        return self.kernel.program.questions

    def __getattr__(self, name: str) -> Any:
        program, loaded = self.kernel.program, self.loaded
        if name not in program.names:
            raise AttributeError(f"No answer cell defines {name}.")
        if name not in loaded.answers:
            raise Failed(loaded.faults.get(name, Fault(FaultKind.MISSING, name)))
        if name in program.functions:
            return lambda *args: self._ask(Call(name, list(args)))
        return self._ask(Call(name, None))

    def reply(self, call: Call) -> Reply:
        if (key := call.key) not in self.exchanges:
            self.exchanges[key] = call, self.never_returns or self._answer(call)
        return self.exchanges[key][1]

    def ask_ahead(self, trials: Iterable[Trial]) -> None:
        """Make the calls that these will want in one go, which is quicker than one by one."""
        if self.never_returns or self._answer != self.kernel.call:
            return
        wanted = {call.key: call for trial in trials for call in trial.usual}
        answers, known = self.loaded.answers, self.exchanges
        if calls := [c for key, c in wanted.items() if key not in known and c.name in answers]:
            for call, reply in zip(calls, self.kernel.call_all(calls), strict=False):
                known[call.key] = call, reply

    def _ask(self, call: Call) -> Any:
        self.asked.append(call)
        reply = self.reply(call)
        if isinstance(reply, Returned):
            return deepcopy(reply.value)  # other students' replies may be the same object
        has_returned = any(isinstance(r, Returned) for _, r in self.exchanges.values())
        if reply.kind.ends_process and not has_returned and call.args is not None:
            self.never_returns = reply
        raise Failed(reply)


@dataclass
class Attempt:
    item: Item
    student: Proxy
    scope: Scope = field(default_factory=Scope)
    outcomes: dict[str, bool | None] = field(default_factory=dict)
    failures: list[tuple[Check, Failed]] = field(default_factory=list)
    borrowed: list[str] = field(default_factory=list)  # the lent functions that it called
    has_rivals: bool = False  # another attempt passed a check that this one fails
    was_right_above: bool = False  # a definition that was replaced further down passes
    previewed: Exchanges = field(default_factory=dict)
    _public: dict[str, list[Failed]] = field(default_factory=dict)

    def preview(self) -> None:
        """Try the public cases while the process has seen nothing graded, for the feedback."""
        failures: dict[str, list[Failed]] = {}
        for due in self._rounds(failures):
            failures |= self._try_public(due)
        self.previewed = dict(self.student.exchanges)

    def run(self) -> None:
        """Public cases count too, so that no answer with a ✗ in the notebook gets full marks."""
        failures: dict[str, list[Failed]] = {}
        for due in self._rounds(failures):
            failures |= self._try_public(due)
            alive = [check for check in due if not any(map(_ends_process, failures[check.name]))]
            self.student.ask_ahead(trial for check in alive for trial in check.graded)
            for check in alive:
                failures[check.name] += [f for _, f in failing(check.graded, self.student)]
        for check in self.item.checks:
            self.outcomes[check.name] = not failures[check.name] if check.name in failures else None
            self.failures += [(check, failed) for failed in failures.get(check.name, [])]

    def _rounds(self, failures: Mapping[str, list[Failed]]) -> Iterator[list[Check]]:
        """The checks whose turn has come, as the caller fills in `failures`."""
        while True:
            held = {name for name in failures if not failures[name]}
            untried = (check for check in self.item.checks if check.name not in failures)
            if not (due := [check for check in untried if held.issuperset(check.after)]):
                return
            yield due

    def _try_public(self, checks: list[Check]) -> dict[str, list[Failed]]:
        if untried := [check for check in checks if check.name not in self._public]:
            self.student.ask_ahead(trial for check in untried for trial in check.public)
        for check in untried:
            self._public[check.name] = [failed for _, failed in failing(check.public, self.student)]
        return {check.name: list(self._public[check.name]) for check in checks}

    @property
    def held(self) -> set[str]:
        return {name for name, holds in self.outcomes.items() if holds}

    @property
    def fails_ordinary(self) -> bool:
        return any(not check.after for check, _ in self.failures)

    @property
    def faults(self) -> list[Fault]:
        return [failed.why for _, failed in self.failures if isinstance(failed.why, Fault)]


def attempt_in(kernel: Kernel, item: Item, scope: Scope) -> Attempt:
    """Run the notebook in that scope, and then the item's checks."""
    kernel.switch(scope)
    attempt = Attempt(item, Proxy(kernel, kernel.load()), scope)
    attempt.run()
    return attempt


def failing(trials: Iterable[Trial], student: Proxy) -> Iterator[tuple[Trial, Failed]]:
    """Goes on after a wrong value, since every case helps to tell mistakes apart."""
    for trial in trials:
        if _has_passed_with(trial, student):
            continue
        student.asked = []
        try:
            trial.run(student=student)
            _remember(trial, student)
        except Failed as failed:
            yield trial, failed.with_traceback(None)
            if _ends_process(failed):
                return
        except (AssertionError, pytest.fail.Exception):
            yield trial, Failed()


def _has_passed_with(trial: Trial, student: Proxy) -> bool:
    """Most right answers give the very same bytes, which need comparing only once."""
    replies = []
    for call in trial.usual:
        reply = student.reply(call) if call.name in student.loaded.answers else None
        if not isinstance(reply, Returned):
            return False
        replies.append(reply.key)
    return tuple(replies) in trial.passed


def _remember(trial: Trial, student: Proxy) -> None:
    replies = [student.reply(call) for call in student.asked]
    keys = tuple(reply.key for reply in replies if isinstance(reply, Returned))
    is_usual = [call.key for call in trial.usual] == [call.key for call in student.asked]
    is_usual &= not student.has_seen_questions
    if is_usual and len(keys) == len(replies) and len(trial.passed) < _REMEMBERED:
        trial.passed.add(keys)


def _ends_process(failed: Failed) -> bool:
    return isinstance(failed.why, Fault) and failed.why.kind.ends_process
