"""Keeps track of the answers while the cells run, so that later scratch work cannot lose them."""

import ast
import builtins
import re
from collections import defaultdict
from types import CodeType, ModuleType
from typing import Any

from grader.runner.wire import Answer, Load


class Answers:
    def __init__(self, load: Load, namespace: dict[str, Any]) -> None:
        self.load = load
        self.namespace = namespace
        self.latest: dict[str, Any] = {}
        self.places: dict[str, tuple[int, int, int]] = {}
        self.mentions: defaultdict[str, set[str]] = defaultdict(set)
        self.tools: dict[str, Any] = {}  # the last function or module under each name
        self.surroundings: dict[str, dict[str, Any]] = {}  # what it used, when its cell ended

    def note(self, cell: int, statement: ast.stmt, code: CodeType) -> None:
        """Take stock after one statement."""
        for name in code.co_names:
            value = self.namespace.get(name)
            if _is_tool(value):
                self.tools[name] = value
        for name in self.load.functions + self.load.values:
            value = self.namespace.get(name)
            is_new = value is not self.latest.get(name) and self._is_answer(name, value)
            if is_new:
                self.latest[name] = value
                self.places[name] = (cell, statement.lineno, statement.end_lineno or 0)
            if is_new or (name in self.load.values and name in code.co_names):
                self.mentions[name] |= _names_in(code)

    def end_cell(self, cell: int) -> None:
        for name in self.load.functions:
            if name in self.places and self.places[name][0] == cell:
                used = self.mentions[name] & self.namespace.keys()
                self.surroundings[name] = {other: self.namespace[other] for other in used}

    def _is_answer(self, name: str, value: Any) -> bool:
        if name in self.load.functions:
            return callable(value)
        if isinstance(self.latest.get(name), dict) and not isinstance(value, dict):
            return False  # the name was reused for a scratch calculation
        return not callable(value) and not _is_blank(value)

    def restore(self) -> None:
        """Undo `sum = 0` and `f = f(x)`, where the notebook calls that name."""
        source = "\n".join(self.load.cells)
        for name in self.namespace.keys() | self.tools:
            tool = self.tools.get(name, vars(builtins).get(name))
            if _is_tool(tool) and not _is_tool(self.namespace.get(name)):
                use = r"\." if isinstance(tool, ModuleType) else r"\("
                if re.search(rf"(?<![\w.]){re.escape(name)}{use}", source):
                    self.namespace[name] = tool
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
            name: Answer(*place, self.uses(name, own), self._is_undermined(name))
            for name, place in self.places.items()
        }

    def _is_undermined(self, name: str) -> bool:
        then = self.surroundings.get(name, {})
        others = then.keys() - self.load.functions  # of an answer, the last version counts
        return any(self.namespace.get(other) is not then[other] for other in others)


def _is_tool(value: Any) -> bool:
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
