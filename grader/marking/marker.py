"""Marks a notebook: a first attempt at every item, then the rescues, then the feedback."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from grader.definition.editions import Edition
from grader.definition.items import Item
from grader.definition.lab import Lab
from grader.marking.attempt import Attempt, Proxy
from grader.marking.diagnosis import Diagnoser
from grader.marking.feedback import describe_failures
from grader.marking.lender import Lender
from grader.marking.reasons import (
    OUT_OF_TIME,
    UNSEARCHED,
    answer_reasons,
    edition_reasons,
    time_reasons,
)
from grader.marking.rescue import best_attempt
from grader.marking.slips import confirmed_slips, find_lead, with_catalogued_mend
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

    def edition(self, notebook: Notebook) -> tuple[Edition, bool]:
        """The one to mark it by, and whether it is known to be the notebook's."""
        editions, usual = self.lab.editions, self.lab.course_editions
        if (traces := tuple(notebook.traces)) not in self._editions:
            found = editions.recognise(traces, usual) if editions.pools else self.lab.edition
            self._editions[traces] = found or editions.named(usual[0]), bool(found)
        return self._editions[traces]

    def count_answers(self, notebook: Notebook, budget: Budget) -> int:
        with Kernel(self.launcher, self._program(notebook, budget)) as kernel:
            return len(kernel.load().answers)

    def mark(
        self, notebook: Notebook, items: Sequence[Item], budget: Budget
    ) -> tuple[list[ItemMarks], list[str]]:
        """Returns the marks, and the reasons for a person to look at them."""
        master, checked = self.lab.master, [item for item in items if not item.is_manual]
        solutions = [master.given["en"], *master.answers["en"].values()]
        with Kernel(self.launcher, Program(solutions, self.lab.functions, {}, budget)) as reference:
            lender = Lender(reference, self._lent_replies)
            marks, reasons = self._run(notebook, checked, self._program(notebook, budget), lender)
        found = {each.id: each for each in marks}
        for item in [item for item in items if item.is_manual]:
            answer = notebook.written.get(item.id, "")
            found[item.id] = ItemMarks(item.id, 0, item.rubric.points, answer=answer)
        return [found[item.id] for item in items], reasons

    def _run(
        self, notebook: Notebook, items: Sequence[Item], program: Program, lender: Lender
    ) -> tuple[list[ItemMarks], list[str]]:
        """Each step has its own process, and the second sees no graded input."""
        language, start = notebook.language, partial(Kernel, self.launcher, program, lender)
        with start() as kernel:
            loaded = kernel.load()
            first = _first_attempts(items, kernel, loaded)
            failed = [attempt.item.id for attempt in first if attempt.failures]
            best = [best_attempt(attempt, kernel, lender, failed) for attempt in first]
            causes = [with_catalogued_mend(a, self._diagnoser.diagnose(a), kernel) for a in best]
        about_time = list(time_reasons(program))
        program.budget.renew()  # so that a slow notebook gets its feedback and slips too

        pairs = list(zip(best, causes, strict=True))
        with start() as fresh:
            marks = [self._marks(each, fresh, loaded, language) for each in best]
            leads = [find_lead(*pair, self._diagnoser, fresh, failed) for pair in pairs]
        with start() as kernel:
            for n, ((attempt, cause), lead) in enumerate(zip(pairs, leads, strict=True)):
                slips = confirmed_slips(attempt, cause, lead, kernel, language)
                is_outranked = cause.forms and len(slips) == 1  # by a simpler explanation
                mistake = cause.mistake.id if cause.mistake and not is_outranked else None
                marks[n] = replace(marks[n], mistake=mistake, slips=slips)
                if lead.is_cut_short and not slips and self.lab.rubric.near_miss:
                    about_time.append(f"{attempt.item.id} {UNSEARCHED}")
        return marks, [
            *answer_reasons(best, marks, loaded, program, notebook),
            *(about_time or [OUT_OF_TIME] * program.budget.is_spent),
            *edition_reasons(self.lab, *self.edition(notebook), loaded),
        ]

    def _program(self, notebook: Notebook, budget: Budget) -> Program:
        given = self.lab.master.given[notebook.language]
        # The given cell runs first in any case, so it need not run twice in a row.
        own = notebook.code[1:] if notebook.code[:1] == [given] else notebook.code
        questions = self.lab.editions.questions(self.edition(notebook)[0].draw)
        return Program([given, *own], self.lab.functions, self.lab.values, budget, questions)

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
    return "\n\n".join(place.source(program.cells) for place in places)[:_LONGEST_ANSWER]
