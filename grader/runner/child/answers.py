"""Finds the answers by name while the cells run, and notes what each of them uses."""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Set
from types import CodeType, ModuleType
from typing import Any

from grader.runner.child.statements import bound_names, modified_names, place_of
from grader.runner.wire import Answer, Load, Place, plain
from grader.student.forms import Form


class Answers:
    def __init__(self, load: Load, namespace: dict[str, Any]) -> None:
        self.load = load
        self.namespace = namespace
        self.latest: dict[str, Any] = {}
        self.places: dict[str, Place] = {}
        self.cells: defaultdict[str, set[int]] = defaultdict(set)  # all that gave an answer
        self.bindings: dict[str, Place] = {}  # the last statement that bound each name
        self.mentions: defaultdict[str, set[str]] = defaultdict(set)  # by the statements binding it
        self.functions_and_modules: dict[str, Any] = {}  # the last one under each name
        self.used: dict[str, dict[str, Any]] = {}  # what each function reached as its cell ended
        self.modified: dict[str, int] = {}  # the last cell that may have changed a name in place

    def note(self, cell: int, statement: ast.stmt, code: CodeType) -> None:
        """Take stock after one statement."""
        if self.used:
            self.modified |= dict.fromkeys(modified_names(statement), cell)
        bound, place = bound_names(statement), place_of(cell, statement)
        self.bindings |= dict.fromkeys(bound, place)
        for name in code.co_names:
            value = self.namespace.get(name)
            if name in bound or name in self.load.values:
                self.mentions[name] |= _names_in(code)
            if _is_function_or_module(value):
                self.functions_and_modules[name] = value
        for name in [*self.load.functions, *self.load.values]:
            value = self.namespace.get(name)
            if value is not self.latest.get(name) and self._is_answer(name, value):
                self.latest[name] = value
                self.places[name] = place
                self.cells[name].add(cell)

    def end_cell(self, cell: int) -> None:
        for name in self.load.functions:
            if name in self.places and self.places[name].cell == cell:
                self.used[name] = {other: self.namespace.get(other) for other in self.reach(name)}

    def reach(self, name: str, stop_at: Set[str] = frozenset()) -> set[str]:
        """The name, and all that it draws on, directly or through other names."""
        reached, waiting = set(), [name]
        while waiting:
            reached.add(other := waiting.pop())
            waiting += self.mentions[other] - reached - stop_at
        return reached

    def _is_answer(self, name: str, value: Any) -> bool:
        """A value that cannot be read as an answer counts only until there is one that can."""
        if name in self.load.functions:
            return callable(value)
        if callable(value) or _is_blank(value):
            return False
        has_answer = name in self.latest and self._is_readable(name, self.latest[name])
        return not has_answer or self._is_readable(name, value)

    def _is_readable(self, name: str, value: Any) -> bool:
        try:
            return Form.from_data(*self.load.values[name]).is_answer(plain(value))
        except Exception:
            return False

    def restore(self) -> None:
        """Put back the answers, and any function or module that is overwritten but still used."""
        source = "\n".join(self.load.cells)
        for name in self.namespace.keys() | self.functions_and_modules:
            earlier = self.functions_and_modules.get(name, vars(builtins).get(name))
            if _is_function_or_module(earlier) and not _is_function_or_module(
                self.namespace.get(name)
            ):
                use = r"\." if isinstance(earlier, ModuleType) else r"\("
                if re.search(rf"(?<![\w.]){re.escape(name)}{use}", source):
                    self.namespace[name] = earlier
        self.namespace.update(self.latest)

    def uses(self, name: str, own: set[str]) -> list[str]:
        """Which of the student's `own` names an answer draws on, imports aside."""
        return sorted(
            other
            for other in self.mentions[name] & own - {name}
            if not isinstance(self.namespace.get(other), ModuleType)
        )

    def describe(self, own: set[str]) -> dict[str, Answer]:
        return {
            name: Answer(
                place,
                self.helpers(name),
                self.uses(name, own),
                self._is_changed_below(name),
                sorted(self.cells[name] - {place.cell}),
            )
            for name, place in self.places.items()
        }

    def helpers(self, name: str) -> list[Place]:
        reached = self.reach(name, stop_at={*self.load.functions, *self.load.values} - {name})
        places = {self.bindings[other] for other in reached if other in self.bindings}
        own = [p for p in places if self.load.cells[p.cell] != self.load.cells[0]]
        return sorted(place for place in own if place != self.places.get(name))[:50]

    def _is_changed_below(self, name: str) -> bool:
        return any(
            self.namespace.get(other) is not value
            or self.modified.get(other, 0) > self.places[name].cell
            for other, value in self.used.get(name, {}).items()
        )


def _is_function_or_module(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _is_blank(value: Any) -> bool:
    parts = list(value.values()) if type(value) is dict else value
    return all(
        part is None or part is ... or (type(part) is str and not part.strip())
        for part in (parts if type(parts) is list else [parts])
    )


def _names_in(code: CodeType) -> set[str]:
    nested = (_names_in(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*nested)
