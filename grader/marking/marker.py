"""Marks a notebook: a first attempt at every item, then the rescues, then the feedback."""

import dataclasses
from collections.abc import Sequence
from contextlib import closing

from msgspec.structs import replace

from grader.definition.editions import Edition
from grader.definition.lab import Item, Lab
from grader.marking.attempt import Attempt, Proxy
from grader.marking.diagnosis import Diagnoser, Diagnosis
from grader.marking.feedback import describe_failures, source_lines
from grader.marking.lender import Lender
from grader.marking.reasons import reasons_to_review
from grader.marking.rescue import best_attempt
from grader.marking.slips import find_slips, with_catalogued_mend
from grader.records.hand_ins import Notebook
from grader.records.marks import ItemMarks
from grader.runner.kernel import Kernel, Program, Scope
from grader.runner.launch import Launcher
from grader.runner.limits import Budget
from grader.runner.wire import Loaded, Place, Returned

_LONGEST_ANSWER = 20_000


class Marker:
    """Keeps nothing from one notebook to the next but what the lab's own code has computed."""

    def __init__(self, lab: Lab, launcher: Launcher) -> None:
        self.lab = lab
        self.launcher = launcher
        self._diagnoser = Diagnoser(lab)
        self._editions: dict[tuple[str, ...], tuple[Edition, bool]] = {}
        self._lent_replies: dict[bytes, Returned] = {}
        for check in [check for item in lab.items if item.is_code for check in item.checks]:
            for trial in check.public + check.graded:
                trial.usual[:] = trial.calls(lab.master.reference)

    def edition(self, notebook: Notebook) -> tuple[Edition, bool]:
        """The one to mark it by, and whether it is known to be the notebook's."""
        editions, usual = self.lab.editions, self.lab.course_editions
        if (traces := tuple(notebook.traces)) not in self._editions:
            found = editions.recognise(traces, usual) if editions.pools else self.lab.edition
            self._editions[traces] = found or editions.named(usual[0]), bool(found)
        return self._editions[traces]

    def count_answers(self, notebook: Notebook, budget: Budget) -> int:
        with closing(Kernel(self.launcher, self._program(notebook, budget))) as kernel:
            return len(kernel.load().answers)

    def mark(
        self, notebook: Notebook, items: Sequence[Item], budget: Budget
    ) -> tuple[list[ItemMarks], list[str]]:
        """Returns the marks, and the reasons for a person to look at them."""
        program, master = self._program(notebook, budget), self.lab.master
        reference_program = Program(
            [master.given["en"], *master.answers["en"].values()], self.lab.functions, {}, budget
        )
        with closing(Kernel(self.launcher, reference_program)) as reference:
            lender = Lender(reference, self._lent_replies)
            with closing(Kernel(self.launcher, program, lender)) as kernel:
                loaded = kernel.load()
                first = _first_attempts([i for i in items if not i.is_manual], kernel, loaded)
                failed = [attempt.item.id for attempt in first if attempt.failures]
                best = [best_attempt(attempt, kernel, lender, failed) for attempt in first]
                diagnoses = [self._diagnose(attempt, kernel) for attempt in best]
            # The marks are settled, so nothing from here on counts against the notebook's time.
            spare = dataclasses.replace(program, budget=Budget(budget.limits))
            with closing(Kernel(self.launcher, spare, lender)) as fresh:
                marks = [self._marks(each, fresh, loaded, notebook.language) for each in best]
                for n, (attempt, cause) in enumerate(zip(best, diagnoses, strict=True)):
                    context = self._diagnoser, fresh, failed, notebook.language
                    slips = [] if budget.is_low else find_slips(attempt, cause, *context)
                    is_outranked = cause.forms and len(slips) == 1  # by a simpler explanation
                    mistake = cause.mistake.id if cause.mistake and not is_outranked else None
                    marks[n] = replace(marks[n], mistake=mistake, slips=slips)
        reasons = list(reasons_to_review(best, marks, loaded, program, notebook))
        edition, is_known = self.edition(notebook)
        if not is_known and loaded.answers.keys() & self.lab.values.keys():
            reasons.append(
                "Which questions the notebook showed cannot be told, or its traces disagree. "
                f"It was scored by the edition {edition.name}."
            )
        elif self.lab.rubric.course.editions and edition.name not in self.lab.course_editions:
            reasons.append(f"The notebook is of the edition {edition.name}, not of this course.")
        found = {each.id: each for each in marks}
        for item in [item for item in items if item.is_manual]:
            answer = notebook.written.get(item.id, "")
            found[item.id] = ItemMarks(item.id, 0, item.rubric.points, answer=answer)
        return [found[item.id] for item in items], reasons

    def _program(self, notebook: Notebook, budget: Budget) -> Program:
        given = self.lab.master.given[notebook.language]
        # The given cell runs first in any case, so it need not run twice in a row.
        own = notebook.code[1:] if notebook.code[:1] == [given] else notebook.code
        questions = self.lab.editions.questions(self.edition(notebook)[0].draw)
        return Program([given, *own], self.lab.functions, self.lab.values, budget, questions)

    def _diagnose(self, attempt: Attempt, kernel: Kernel) -> Diagnosis:
        if not attempt.failures or not attempt.item.is_code:
            return Diagnosis()
        kernel.switch(attempt.scope._replace(banned=kernel.scope.banned))
        return with_catalogued_mend(attempt, self._diagnoser.diagnose(attempt), kernel)

    def _marks(self, attempt: Attempt, fresh: Kernel, loaded: Loaded, language: str) -> ItemMarks:
        fresh.switch(attempt.scope)
        found = [loaded.answers[name] for name in attempt.item.names if name in loaded.answers]
        helpers = sorted(
            {place for each in found for place in each.helpers if attempt.item.is_code}
        )
        failures = describe_failures(self.lab, attempt, fresh, language)
        return ItemMarks(
            attempt.item.id,
            attempt.item.rubric.score(attempt.held),
            attempt.item.rubric.points,
            attempt.outcomes,
            failure=failures[0] if failures else None,
            other_failures=failures[1:],
            chosen=sorted({option for _, failed in attempt.failures for option in failed.chosen}),
            answer=_answer_text(attempt, fresh.program, loaded),
            helpers=_code(fresh.program, helpers),
            depends_on_weights=attempt.has_rivals,
            lent=attempt.borrowed,
            up_to_answer=attempt.scope.cell_count is not None,
        )


def _first_attempts(items: Sequence[Item], kernel: Kernel, loaded: Loaded) -> list[Attempt]:
    attempts = [Attempt(item, Proxy(kernel, loaded)) for item in items]
    code = [attempt for attempt in attempts if attempt.item.is_code]
    # Values first: they are then safe from a function that uses up the time.
    steps = [(each, each.run) for each in attempts if not each.item.is_code]
    steps += [(each, each.preview) for each in code] + [(each, each.run) for each in code]
    for attempt, step in steps:
        step()
        if attempt.student.never_returns and attempt.item.id not in kernel.scope.banned:
            kernel.switch(Scope(banned=(*kernel.scope.banned, attempt.item.id)))
    return attempts


def _answer_text(attempt: Attempt, program: Program, loaded: Loaded) -> str:
    """A function's code, a concept item's values, and any code that failed to give either."""
    replies = {call.name: reply for call, reply in attempt.student.exchanges.values()}
    parts = []
    for name in attempt.item.names:
        if name not in loaded.answers:
            parts += [_code(program, [loaded.unusable[name]])] if name in loaded.unusable else []
        elif attempt.item.is_code:
            parts.append(_code(program, [loaded.answers[name].place]))
        elif isinstance(reply := replies.get(name), Returned):
            parts.append(f"{name} = {reply.value!r}"[:_LONGEST_ANSWER])
    return "\n".join(parts)


def _code(program: Program, places: list[Place]) -> str:
    pieces = (source_lines(program, place.cell, place.first, place.last) for place in places)
    return "\n\n".join(pieces)[:_LONGEST_ANSWER]
