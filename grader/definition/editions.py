"""Editions: draws of questions from a lab's pools, and which of them a notebook shows."""

import re
import runpy
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from string import ascii_lowercase
from types import SimpleNamespace
from typing import Any

from grader.common.decoding import read_toml
from grader.common.digest import digest
from grader.common.errors import Refusal, authors_errors
from grader.common.words import LANGUAGES

STANDARD = "standard"
Draw = dict[str, list[str]]  # for each pool, the ids of its entries in the order shown
# Each pool's entries by their letters. An entry has `id`, `de`, `en` and the author's own keys.
Questions = Mapping[str, Mapping[str, Any]]

_ENTRY = re.compile(r"^ *(?:[-*] +\*\*([a-z])\)\*\*|>) +(.+)", re.MULTILINE)
_LABEL = re.compile(r"(?:Edition|Ausgabe) `([\w.-]+)` \(([0-9a-f]{6})\)")
_MOST_TRACES = 200


@dataclass(frozen=True)
class Edition:
    name: str
    draw: Draw

    @property
    def code(self) -> str:
        """Tells this draw from any other, also from one of the same name out of larger pools."""
        return digest(self.draw)[:6]

    def label(self, language: str) -> str:
        return f"{'Ausgabe' if language == 'de' else 'Edition'} `{self.name}` ({self.code})"


def text_traces(cells: Iterable[str]) -> list[str]:
    """What a notebook's text cells say of its edition: labels, and lines that may be questions."""
    found = list(map(_traces, cells))
    labels = [label for own, _ in found for label in own]
    lines = [line for _, own in found for line in own]
    return sorted({*labels[:_MOST_TRACES], *lines[:_MOST_TRACES]})


@lru_cache(maxsize=256)  # a class has the same few cells
def _traces(text: str) -> tuple[list[str], list[str]]:
    labels = [f"edition {name} {code}" for name, code in _LABEL.findall(text)]
    entries = _ENTRY.findall(text)[:_MOST_TRACES]
    return labels, [f"{letter or 'a'} {_checksum(line)}" for letter, line in entries]


def _checksum(line: str) -> str:
    """Of its letters and digits alone, which no editor changes."""
    return digest(re.sub(r"[^A-Za-z0-9]", "", line))[:10]


class Editions:
    """A lab without `editions.py` has empty draws, and so only one edition."""

    def __init__(self, solutions: Path) -> None:
        self._folder, path = solutions, solutions / "pools.toml"
        tables = read_toml(path, dict[str, dict[str, dict[str, Any]]])
        self.pools: dict[str, dict[str, Any]] = defaultdict(dict)
        self._by_text: dict[str, tuple[str, str]] = {}
        for pool, entries in tables.items():
            for key, entry in entries.items():
                self.pools[pool][key] = SimpleNamespace(**{"retired": False, **entry, "id": key})
                for text in map(entry.get, LANGUAGES):
                    if not isinstance(text, str) or "\n" in text:
                        raise Refusal(
                            f"{path}: {pool}.{key} needs `de` and `en`, each on one line."
                        )
                    if self._by_text.setdefault(_checksum(text), (pool, key)) != (pool, key):
                        raise Refusal(f"{path}: {pool}.{key} has the text of another entry.")
        with authors_errors(solutions):
            self._code = runpy.run_path(str(solutions / "editions.py")) if tables else {}
        self._fixed: dict[str, Draw] = self._code.get("FIXED", {})

    def named(self, name: str) -> Edition:
        if name in self._fixed or not self.pools:
            return Edition(name, self._fixed.get(name, {}))

        def shuffled(entries: Sequence[Any], salt: str = "again") -> list[Any]:
            return sorted(entries, key=lambda entry: digest(name, salt, entry.id))

        current = {k: [e for e in pool.values() if not e.retired] for k, pool in self.pools.items()}
        with authors_errors(self._folder):
            pools = {pool: shuffled(entries, pool) for pool, entries in current.items()}
            drawn = self._code["draw"](pools, shuffled)
        return Edition(name, {pool: [entry.id for entry in own] for pool, own in drawn.items()})

    def questions(self, draw: Draw) -> Questions:
        return {
            pool: dict(zip(ascii_lowercase, map(self.pools[pool].__getitem__, ids), strict=False))
            for pool, ids in draw.items()
        }

    def recognise(self, traces: Sequence[str], usual: Sequence[str]) -> Edition | None:
        """None if the traces cannot tell, or disagree. `usual` has the names to try besides."""
        named, shown = set(), set()
        for first, *rest in map(str.split, traces):
            if first == "edition":
                named.add(tuple(rest) or (next(iter(self._fixed), STANDARD),))
            elif rest[0] in self._by_text:
                shown.add((first, *self._by_text[rest[0]]))
        names = {label[0] for label in named}
        candidates = [self.named(name) for name in names or [*usual, STANDARD, *self._fixed]]
        codes = {label[1] for label in named if label[1:]}
        if len(names) == 1 and codes:  # the pools may have grown since; then only its text can tell
            draw = {p: [k for _, pool, k in sorted(shown) if pool == p] for p in candidates[0].draw}
            candidates.append(Edition(candidates[0].name, draw))
        for edition in candidates:
            questions = self.questions(edition.draw).items()
            asked = {(k, pool, entry.id) for pool, own in questions for k, entry in own.items()}
            if (shown or named) and len(names) <= 1 and codes <= {edition.code} and shown <= asked:
                return edition
        return None
