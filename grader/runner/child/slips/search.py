"""The search. It is bounded by counts of candidates and of lines run, never by the clock."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain, count, islice
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from grader.runner.child.slips import expressions, names, statements, syntax, typos
from grader.runner.child.slips.code import Code, Edit, Trouble
from grader.runner.wire import Mend, Place, Search, as_result, encode, plain
from grader.student.compare import as_numbers, same
from grader.student.tracing import traced

SINGLES, PAIRS = 1000, 1500  # candidates
STEPS = 3000  # lines of the student's code, for one call
_LONGEST = 6000  # characters of a piece
_EVIDENT = {"colon", "bracket", "indent", "syntax", "misspelt", "leftover", "misnamed"}
# The commonest slips first.
_RULES = [
    *(names.misspellings, names.arguments, statements.endings, expressions.orders),
    *(names.constants, names.kindred_functions, statements.assignments, expressions.surplus),
    *(expressions.numbers, expressions.off_by_one, statements.surplus, expressions.operators),
    *(expressions.omissions, statements.placements, expressions.arguments, expressions.groupings),
    *(expressions.notation, typos.punctuation, names.variables, expressions.indices),
    *(typos.entries, expressions.reversals),
]

Pieces = dict[Place, str]


class OutOfSteps(BaseException):
    """Not an Exception, so that a student's own `except Exception` lets it through."""


class Outcome(NamedTuple):
    right: frozenset[int]  # the parts of the result that are right on all ordinary cases
    got: Any = None  # on the first case where one is wrong
    want: Any = None
    error: BaseException | None = None


class Candidate(NamedTuple):
    pieces: Pieces
    edits: list[tuple[Place, Edit]]
    outcome: Outcome


class Searcher:
    def __init__(
        self, request: Search, namespace: dict[str, Any], cells: list[str], tick: Callable[[], None]
    ) -> None:
        self.request = request
        self.namespace = namespace
        self.cells = cells
        self.tick = tick  # is called for each candidate
        first = request.ordinary[0][1]
        self.count = len(first) if isinstance(first, list) else 0
        self.parts = frozenset(range(self.count or 1))

    def run(self, places: list[Place]) -> list[Mend]:
        """`places` hold the answer and its helpers. Without any, the function may be misnamed."""
        texts = {p: p.source(self.cells) for p in places}
        original = {place: text for place, text in texts.items() if len(text) < _LONGEST}
        best = start = Candidate(original, [], self._try(original, self.parts))
        mends: list[Mend] = []
        while best.outcome.right != self.parts and len(mends) < 2:
            better = self._improve(start := best, self.request.most - len(mends))
            if not better:
                break
            best = better
            for n in range(len(start.edits) + 1, len(best.edits) + 1):
                mends.append(self._mend(best.edits[:n], is_gain=n == len(best.edits)))
        return mends

    def _improve(self, start: Candidate, most: int) -> Candidate | None:
        """By one edit, or else by two, beginning with the first edits that come closest."""
        tried: list[Candidate] = []
        found = self._best(start, islice(self._edited(start), SINGLES * (most > 0)), tried)
        if found or most < 2:
            return found
        distinct: dict[bytes, Candidate] = {}
        for each in [start, *tried]:
            distinct.setdefault(_signature(each.outcome), each)
        ranked = sorted([*distinct.values()][1:], key=lambda each: -self._promise(each.outcome))
        pairs = chain.from_iterable(islice(self._edited(first), PAIRS // 5) for first in ranked)
        return self._best(start, islice(pairs, PAIRS), [])

    def _best(
        self, start: Candidate, candidates: Iterator[Candidate], tried: list[Candidate]
    ) -> Candidate | None:
        """The first that is right on all public cases, or else the one that gets furthest."""
        best, most = None, (len(start.outcome.right), sys.maxsize)
        for candidate in candidates:
            tried.append(candidate)
            if _is_gain(start.outcome, candidate, self.parts):
                edges = self.request.edges if candidate.outcome.right == self.parts else []
                held = self._edges_held(candidate.pieces, edges)
                if (score := (len(candidate.outcome.right), held)) > most:
                    best, most = candidate, score
                if score == (len(self.parts), len(self.request.edges)):
                    break
        return best

    def _edges_held(self, pieces: Pieces, edges: list[Any]) -> int:
        def hold(cases: list[Any]) -> bool:
            return self._try(pieces, self.parts, cases).right == self.parts

        return len(edges) if not edges or hold(edges) else sum(hold([case]) for case in edges)

    def _edited(self, start: Candidate) -> Iterator[Candidate]:
        seen = set(start.pieces.values())
        for place, edit in self._edits(start):
            if edit.text not in seen:
                seen.add(edit.text)
                self.tick()
                pieces = start.pieces | {place: edit.text}
                outcome = self._try(pieces, self.parts - start.outcome.right)
                yield Candidate(pieces, [*start.edits, (place, edit)], outcome)

    def _edits(self, start: Candidate) -> Iterator[tuple[Place, Edit]]:
        error, codes = start.outcome.error, {}
        is_empty = isinstance(error, NotImplementedError) or (
            not error and start.outcome.got is None
        )
        trouble = Trouble(error, is_empty, self.count)
        for place, text in start.pieces.items():
            try:
                _compiled(text)
                codes[place] = Code(text, self.namespace, trouble)
            except SyntaxError as wrong:
                yield from ((place, edit) for edit in syntax.repairs(text, wrong))
                return
        if not any(f"def {self.request.name}(" in text for text in start.pieces.values()):
            yield from self._renamings(start.pieces)
        for rule in _RULES:
            for place, code in codes.items():
                yield from ((place, edit) for edit in rule(code))

    def _renamings(self, pieces: Pieces) -> Iterator[tuple[Place, Edit]]:
        for place, text in pieces.items():
            for old in re.findall(r"\Adef (\w+)", text):
                yield (
                    place,
                    Edit("misnamed", 1, re.sub(rf"\b{old}\(", f"{self.request.name}(", text)),
                )

    def _try(
        self, pieces: Pieces, hoped: frozenset[int], cases: list[Any] | None = None
    ) -> Outcome:
        """Stops as soon as none of the `hoped` parts can be right."""
        before, right, first = dict(self.namespace), self.parts, None
        try:
            for text in reversed(pieces.values()):
                code = _compiled(text)
                with suppress(Exception):  # such as a trial call below the function
                    _bounded(exec, code, self.namespace)
            for args, want in cases or self.request.ordinary:
                copies = [each.copy() if isinstance(each, np.ndarray) else each for each in args]
                got = plain(_bounded(self.namespace[self.request.name], *copies))
                if (now := self._right_parts(got, want)) != self.parts:
                    right, first = right & now, first or (got, want)
                    if not right & hoped:
                        break
            return Outcome(right, *first or ())
        except BaseException as error:
            return Outcome(frozenset(), error=error.with_traceback(None))
        finally:
            self.namespace.clear()
            self.namespace.update(before)

    def _right_parts(self, got: Any, want: Any) -> frozenset[int]:
        if not self.count:
            return self.parts if same(got, want) else frozenset()
        is_tuple = isinstance(got, tuple | list) and len(got) == self.count
        return frozenset(n for n in self.parts if is_tuple and same(got[n], want[n]))

    def _promise(self, outcome: Outcome) -> float:
        """How close a wrong outcome is: running at all, the right shape, right entries."""
        if outcome.error:
            return -2 if isinstance(outcome.error, SyntaxError) else -1
        score = 0.0
        with suppress(Exception):
            if any(same(outcome.got, as_result(known)) for known in self.request.mistaken):
                return 9
            whole = outcome.got, outcome.want
            pairs = zip(*whole, strict=True) if self.count else [whole]
            for got, want in pairs:
                numbers = as_numbers(got)
                if numbers is not None and numbers.shape == np.shape(want):
                    score += 1 + float(np.mean(1 / (1 + 9 * abs(numbers / want - 1))))
        return 0 if np.isnan(score) else score

    def _mend(self, edits: list[tuple[Place, Edit]], is_gain: bool) -> Mend:
        place, edit = edits[-1]
        lines = self.cells[place.cell].split("\n")
        latest = {p: each.text for p, each in edits if p.cell == place.cell}
        for where in sorted(latest, reverse=True):
            lines[where.first - 1 : where.last] = latest[where].split("\n")
        return Mend(edit.kind, place.cell, place.first + edit.line - 1, "\n".join(lines), is_gain)


@lru_cache(maxsize=64)  # most pieces of a candidate are unchanged
def _compiled(text: str) -> CodeType:
    return compile(text, "<cell edited>", "exec")


def _signature(outcome: Outcome) -> bytes:
    try:
        return encode([outcome.got, plain(repr(outcome.error))])
    except Exception:
        return b""


def _is_gain(start: Outcome, candidate: Candidate, parts: frozenset[int]) -> bool:
    """Almost any edit that gets rid of an error sets some part right, so few of those count."""
    right, kinds = candidate.outcome.right, {edit.kind for _, edit in candidate.edits[-2:]}
    has_parts = isinstance(start.got, tuple | list) and len(start.got) == len(parts)
    return right > start.right and (right == parts or has_parts or kinds <= _EVIDENT)


def lookalike(name: str, taken: list[str], cells: list[str]) -> str | None:
    """The function that the student may have meant to call `name`."""
    defined = re.findall(r"^def (\w+)", "\n".join(c for c in cells if c != cells[0]), re.MULTILINE)
    others = {other.lower(): other for other in defined if other not in taken}
    return next(map(others.get, get_close_matches(name, others, 1, 0.5)), None)


def _bounded(function: Callable[..., Any], *args: Any) -> Any:
    steps = count()

    def step() -> None:
        if next(steps) > STEPS:
            raise OutOfSteps

    return traced(step, function, *args)
