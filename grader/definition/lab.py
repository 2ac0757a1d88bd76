"""Joins rubric, checks, answer names and mistakes into the lab's items."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from grader.common.errors import Refusal
from grader.definition import paths
from grader.definition.collect import Check, collect_checks
from grader.definition.master import answer_cells, defined_names, reference
from grader.definition.mistakes import Mistake, known_mistakes
from grader.definition.rubric import Rubric, RubricItem, read_rubric
from grader.marking.checking import About
from grader.runner.wire import Call, encode


@dataclass(frozen=True)
class Item:
    id: str
    rubric: RubricItem
    about: About
    checks: list[Check]
    names: list[str]  # what the student defines
    mistakes: list[Mistake]

    @cached_property
    def graded_calls(self) -> dict[bytes, Call]:
        trials = [trial for check in self.checks for trial in check.graded]
        return {encode(call): call for trial in trials for call in trial.calls()}

    @property
    def is_code(self) -> bool:
        return callable(getattr(reference(), self.id, None))


@dataclass(frozen=True)
class Lab:
    rubric: Rubric
    items: list[Item]
    functions: list[str]
    values: list[str]


@cache
def load_lab(rubric_path: Path = paths.RUBRIC) -> Lab:
    files = collect_checks()
    answers = answer_cells()
    if unpaired := set(files) ^ set(answers):
        raise Refusal(
            f"{', '.join(sorted(unpaired))}: an item needs a check file and an answer cell."
        )
    rubric = read_rubric(rubric_path, {item: file.checks for item, file in files.items()})
    items = [
        Item(
            entry.id,
            entry,
            files[entry.id].about,
            list(files[entry.id].checks.values()),
            defined_names(answers[entry.id]),
            [mistake for mistake in known_mistakes() if mistake.item == entry.id],
        )
        for entry in rubric.items
    ]
    names = [name for item in items for name in item.names]
    functions = [name for name in names if callable(getattr(reference(), name))]
    return Lab(rubric, items, functions, [name for name in names if name not in functions])
