"""The catalogue of known mistakes, each an edit of one reference function."""

import tomllib
import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import cache, cached_property
from typing import Any

import msgspec

from grader.common.errors import Refusal
from grader.common.words import Text
from grader.definition import paths
from grader.definition.master import answer_cells, reference
from grader.student.compare import RAISES


class Mistake(msgspec.Struct, forbid_unknown_fields=True, dict=True):
    item: str
    name: str
    edits: list[tuple[str, str]]
    says: Text

    @property
    def id(self) -> str:
        return f"{self.item}/{self.name}"

    def apply(self, source: str) -> str:
        for old, new in self.edits:
            if source.count(old) != 1:
                raise Refusal(f"Mistake {self.id}: {old!r} must stand once in the reference.")
            source = source.replace(old, new)
        return source

    @cached_property
    def function(self) -> Callable[..., Any]:
        namespace = vars(reference()) | {"print": lambda *args: None}
        exec(self.apply(answer_cells()[self.item]), namespace)
        function: Callable[..., Any] = namespace[self.item]
        return function

    def result(self, args: list[Any]) -> Any:
        function = self.function
        try:
            with warnings.catch_warnings(action="ignore"):
                return function(*deepcopy(args))
        except Exception:
            return RAISES


@cache
def known_mistakes() -> list[Mistake]:
    try:
        entries = tomllib.loads(paths.MISTAKES.read_text("utf-8"))["mistake"]
        return msgspec.convert(entries, list[Mistake])
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise Refusal(f"{paths.MISTAKES}: {error}") from error
