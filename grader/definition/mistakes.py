"""The catalogue of known mistakes, each an edit of one reference function."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from grader.common.decoding import read_toml
from grader.common.errors import Refusal
from grader.common.words import Text
from grader.definition.master import Master
from grader.student.compare import RAISES


class Entry(Struct, forbid_unknown_fields=True):
    item: str
    name: str
    edits: list[tuple[str, str]]
    says: Text
    kind: Literal["slip", "misconception"] = "misconception"
    may_be_slip: bool = False  # many a slip has the same results, so an edit outranks it

    def apply(self, source: str) -> str:
        for old, new in self.edits:
            if source.count(old) != 1:
                raise ValueError(f"{old!r} must stand exactly once in the answer cell")
            source = source.replace(old, new)
        return source


class _Catalogue(Struct, forbid_unknown_fields=True):
    mistake: list[Entry] = []


@dataclass(frozen=True)
class Mistake:
    id: str
    item: str
    says: Text
    sources: dict[str, str]  # the answer cell with this mistake, in each language
    function: Callable[..., Any]
    is_slip: bool
    may_be_slip: bool
    line: str  # the last one that the reference lacks
    mended: str  # the last one that only the reference has

    def result(self, args: list[Any]) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):
                return self.function(*deepcopy(args))
        except Exception:
            return RAISES


def read_mistakes(path: Path, master: Master) -> list[Mistake]:
    mistakes = []
    for entry in read_toml(path, _Catalogue).mistake:
        item, name = entry.item, f"{entry.item}/{entry.name}"
        namespace = vars(master.reference) | {"print": lambda *args: None}
        try:
            if item not in master.answers["en"] or not callable(namespace.get(item)):
                raise ValueError(f"the master has no function item {item}")
            sources = {lang: entry.apply(cells[item]) for lang, cells in master.answers.items()}
            exec(sources["en"], namespace)
        except Exception as error:
            raise Refusal(f"{path}, mistake {name}: {error}. Mend or remove it.") from error
        is_slip = entry.kind == "slip"
        kinds = is_slip, is_slip or entry.may_be_slip
        wrong, right = sources["en"], master.answers["en"][item]
        lines = _last_own_line(wrong, right), _last_own_line(right, wrong)
        mistakes.append(Mistake(name, item, entry.says, sources, namespace[item], *kinds, *lines))
    return mistakes


def _last_own_line(source: str, other: str) -> str:
    own = [line.strip() for line in source.split("\n") if line not in other.split("\n")]
    return own[-1] if own else "pass"
