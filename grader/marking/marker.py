"""Marks one notebook: every item, then follow-through credit, then the feedback."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby

from grader.definition.lab import Item, Lab
from grader.definition.master import given_cell
from grader.intake.notebook import Notebook
from grader.marking.attempt import Attempt, Proxy
from grader.marking.feedback import diagnose, first_failure, source_lines
from grader.marking.lender import Lender
from grader.marking.reasons import doubts
from grader.records.results import ItemResult
from grader.runner.kernel import Kernel, Program
from grader.runner.launch import Launcher
from grader.runner.watchdog import Budget
from grader.runner.wire import Loaded, Returned

_LONGEST_ANSWER = 4000


class Marking:
    def __init__(
        self, lab: Lab, launcher: Launcher, notebook: Notebook, budget: Budget | None = None
    ) -> None:
        self.lab = lab
        self.launcher = launcher
        self.notebook = notebook
        given = given_cell(notebook.language)
        # The given cell runs first in any case, so it need not run twice in a row.
        own = notebook.code[1:] if notebook.code[:1] == [given] else notebook.code
        budget = budget or Budget(lab.rubric.limits)
        self.program = Program([given, *own], lab.functions, lab.values, budget)
        self.notes: list[str] = []  # reasons for a person to look

    def count_answers(self) -> int:
        with self._kernel() as kernel:
            return len(kernel.load().answers)

    def mark(self, items: Sequence[Item]) -> list[ItemResult]:
        with self._kernel() as kernel:
            loaded = kernel.load()
            attempts = {item.id: Attempt(item, Proxy(kernel, loaded)) for item in items}
            # Values first: they are then safe from a function that uses up the time.
            steps = [(done, done.run) for done in attempts.values() if not done.item.is_code]
            steps += [(done, done.preview) for done in attempts.values() if done.item.is_code]
            steps += [(done, done.run) for done in attempts.values() if done.item.is_code]
            for done, step in steps:
                step()
                if done.student.never_returns:
                    kernel.banned += done.item.names
            faulty = {item for item, done in attempts.items() if done.failures}
            for item, done in attempts.items():
                if _may_suffer_from_others(done, faulty):
                    attempts[item] = self._follow_through(done, kernel, faulty)

        for item, done in attempts.items():
            answer = loaded.answers.get(item)
            if done.failures and answer and answer.is_undermined:
                attempts[item] = self._before_later_cells(done, answer.cell)

        results: dict[str, ItemResult] = {}
        for lent, group in groupby(sorted(attempts.values(), key=_lendable), key=_lendable):
            with self._kernel() as fresh, closing(Lender(self.launcher, self.program)) as lender:
                fresh.lend(lent, lender)
                results |= {done.item.id: self._result(done, fresh, loaded) for done in group}
        failed = [done for done in attempts.values() if done.failures]
        self.notes += doubts(failed, loaded, self.program, self.notebook.prose)
        return [results[item.id] for item in items]

    def _kernel(self) -> closing[Kernel]:
        return closing(Kernel(self.launcher, self.program))

    def _follow_through(self, own: Attempt, kernel: Kernel, faulty: set[str]) -> Attempt:
        """Try again with the reference behind the names it builds on, and keep the better."""
        with closing(Lender(self.launcher, self.program)) as lender:
            kernel.banned = []
            kernel.lend(own.item.about.builds_on, lender)
            helped = Attempt(own.item, Proxy(kernel, kernel.load()))
            helped.run()
        helped.lent = sorted(lender.borrowed & faulty or lender.borrowed)
        # On a tie, the second try shows what is wrong with this item itself.
        is_better = (helped.points, bool(lender.borrowed & faulty)) > (own.points, False)
        return helped if is_better and helped.lent else own

    def _before_later_cells(self, own: Attempt, cell: int) -> Attempt:
        """An answer that was right when its cell ran stays right if a name is reused below."""
        if own.student.never_returns:
            return own
        upper_part = replace(self.program, cells=self.program.cells[: cell + 1])
        with closing(Kernel(self.launcher, upper_part)) as kernel:
            earlier = Attempt(own.item, Proxy(kernel, kernel.load()))
            earlier.run()
        return own if earlier.failures else earlier

    def _result(self, done: Attempt, fresh: Kernel, loaded: Loaded) -> ItemResult:
        item = done.item
        result = ItemResult(item.id, done.points, done.outcomes, lent=done.lent)
        result.answer = self._answer_text(done, loaded)
        if done.failures:
            result.failure = first_failure(done, fresh, self.notebook.language)
            result.mistake = diagnose(done)
            result.chosen = sorted({c for _, failed in done.failures for c in failed.chosen})
        return result

    def _answer_text(self, done: Attempt, loaded: Loaded) -> str:
        if not done.item.is_code:
            return "\n".join(
                f"{call.name} = {reply.value!r}"
                for call, reply in done.student.exchanges.values()
                if isinstance(reply, Returned)
            )[:_LONGEST_ANSWER]
        if place := loaded.answers.get(done.item.id):
            return source_lines(self.program, place.cell, place.first, place.last)[:_LONGEST_ANSWER]
        return ""


def _lendable(done: Attempt) -> list[str]:
    return list(done.item.about.builds_on) if done.lent else []


def _may_suffer_from_others(done: Attempt, faulty: set[str]) -> bool:
    """Even a function with full marks can harm its caller, by changing its arguments."""
    builds_on, answers = done.item.about.builds_on, done.student.loaded.answers
    if done.student.never_returns and faulty.isdisjoint(builds_on):
        return False  # the loop is its own, and one limit is enough
    draws_on_others = any(answers[n].uses for n in done.item.names if n in answers)
    lacks_a_name = any(fault.name == "NameError" for fault in done.faults)
    return bool(done.failures and builds_on and (draws_on_others or lacks_a_name))
