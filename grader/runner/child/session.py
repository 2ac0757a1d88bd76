"""Runs one notebook's cells, then answers calls until the pipe closes."""

import __future__

import ast
import inspect
import linecache
import random
import re
import sys
import warnings
from collections.abc import Callable
from functools import cache
from itertools import count
from types import CodeType, ModuleType
from typing import Any, NoReturn

import numpy as np

from grader.runner import wire
from grader.runner.child import faults, statements
from grader.runner.child.answers import Answers
from grader.runner.child.plotting import StandIn
from grader.runner.child.slips.search import Searcher, lookalike
from grader.runner.wire import (
    Call,
    Channel,
    Fault,
    FaultKind,
    Load,
    Loaded,
    NeedsMatplotlib,
    Returned,
    Running,
)

# Annotations stay unevaluated, so one that names a missing package does no harm.
_FLAGS = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | __future__.annotations.compiler_flag
_SHORT_CELL = 2000  # characters; parsing so few can neither hang nor crash


class _StartOver(Exception):
    """This process cannot go on; the argument is the message that says why."""


class Session:
    def __init__(self, channel: Channel, load: Load) -> None:
        self.channel = channel
        self.load = load
        sys.modules["__main__"] = ModuleType("__main__")
        self.namespace = vars(sys.modules["__main__"])
        self.answers = Answers(load, self.namespace)
        self.faults: dict[str, Fault] = {}
        self.unusable: dict[str, wire.Place] = {}
        self.broken: list[wire.Place] = []  # by syntax errors
        self.unfinished: dict[str, Fault] = {}  # names in statements that may run elsewhere
        self.fatal = {(fault.cell, fault.line): fault for fault in load.fatal}
        self.pinned: dict[str, Any] = dict.fromkeys(load.banned, _banned)
        self.pinned.update((name, self._borrowed(name)) for name in load.lent)

    def run_cells(self) -> Loaded:
        self._run_cell(0)
        given = set(self.namespace)
        for cell in range(1, len(self.load.cells)):
            self._run_cell(cell)
            self.answers.end_cell(cell)
        self.answers.restore()
        warnings.simplefilter("ignore")  # as in the self-check, whatever the notebook has set
        own = (self.namespace.keys() - given).union(self.load.functions, self.faults)
        data = own - self.answers.functions_and_modules.keys() - set(self.load.functions)
        names = [*self.load.functions, *self.load.values]
        unfinished = {name: fault for name, fault in self.unfinished.items() if name in data}
        return Loaded(
            self.answers.describe(own),
            {
                name: fault
                for name in names
                if (fault := self.faults.get(name, self.faults.get("*")))
            },
            {
                name: unfinished[other]
                for name in (names if unfinished else [])
                for other in sorted(self.answers.reach(name) & unfinished.keys())
            },
            {name: self.unusable[name] for name in names if name in self.unusable},
        )

    def _run_cell(self, cell: int) -> None:
        if (cell, 0) in self.fatal:
            return
        source, file = self.load.cells[cell], faults.cell_file(cell)
        linecache.cache[file] = len(source), None, source.splitlines(True), file  # for `inspect`
        if len(source) > _SHORT_CELL:
            self.channel.send(Running(cell, 0))
        for statement in statements.split(source):
            if isinstance(statement, statements.Broken):
                fault = faults.describe(statement.error, {}, [])
                fault.cell, fault.line = cell, statement.line
                self._blame(statement.names, fault, statements.place_of(cell, statement))
            elif not self._is_left_out(cell, statement):
                failure = self.fatal.get((cell, statement.lineno)) or self._run(cell, statement)
                if failure and (failure.kind.ends_process or failure.kind.may_run_elsewhere):
                    names = [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]
                    self.unfinished |= dict.fromkeys(names, failure)
                if failure:
                    names = statements.bound_names(statement)
                    self._blame(names, failure, statements.place_of(cell, statement))

    def _blame(self, names: list[str], fault: Fault, place: wire.Place) -> None:
        self.faults |= dict.fromkeys(names, fault)
        self.unusable |= dict.fromkeys(names, place)
        self.broken += [place] * (fault.kind == FaultKind.SYNTAX)

    def _is_left_out(self, cell: int, statement: ast.stmt) -> bool:
        if statements.is_stub(statement):
            return statements.bound_names(statement)[0] in self.load.functions
        if self.load.definitions_only and cell and not statements.is_definition(statement):
            return set(self.load.values).isdisjoint(statements.bound_names(statement))
        return False

    def _run(self, cell: int, statement: ast.stmt) -> Fault | None:
        if cell and not statements.runs_nothing(statement):
            self.channel.send(Running(cell, statement.lineno))
        code, plot_calls = None, StandIn.calls
        try:
            self.namespace.update(self.pinned)
            code = _compiled(cell, statement)
            outcome = eval(code, self.namespace)
            if code.co_flags & inspect.CO_COROUTINE:
                import asyncio  # rarely needed, and it would make every fork slower

                asyncio.run(outcome)
        except BaseException as error:
            fault = self._describe(error, plot_calls)
            if isinstance(fault, NeedsMatplotlib) or isinstance(error, MemoryError):
                raise _StartOver(fault) from None
            if not fault.line:
                fault.cell, fault.line = cell, getattr(error, "lineno", 0) or statement.lineno
            return fault
        finally:
            self.namespace.update(self.pinned)
            if code:
                self.answers.note(cell, statement, code)
        return None

    def _describe(self, error: BaseException, plot_calls: int) -> Fault | NeedsMatplotlib:
        return (
            NeedsMatplotlib()
            if StandIn.calls > plot_calls
            else faults.describe(error, self.faults, self.load.cells)
        )

    def answer(self, call: Call) -> Returned | Fault | NeedsMatplotlib:
        plot_calls = StandIn.calls
        try:
            value = self.answers.latest[call.name]
            if call.args is not None:
                value = value(*call.args, **call.keywords)
            return Returned(wire.plain(value))
        except BaseException as error:
            return self._describe(error, plot_calls)

    def search(self, request: wire.Search) -> wire.Found:
        name, answers, cells, tried = request.name, self.answers, self.load.cells, count()

        def tick() -> None:
            if not (number := next(tried)) % 100:  # so that the time limit is for a hundred
                self.channel.send(Running(len(cells), number))

        own = answers.places.get(name) or self.unusable.get(name)
        misnamed = answers.bindings.get(lookalike(name, self.load.functions, cells) or "")
        places = [own] if own else [misnamed] if misnamed else []
        broken = [self.unusable[k] for k in sorted(answers.reach(name)) if k in self.unusable]
        places += answers.helpers(name) + [
            p for p in broken if p not in self.answers.places.values()
        ]
        if own and any(place.cell == own.cell for place in self.broken):
            # A line that is not indented may have cut the function short.
            below = wire.Place(own.cell, own.first, cells[own.cell].count("\n") + 1)
            places = [below, *(p for p in places if p.cell != own.cell or p.last < own.first)]
        searcher = Searcher(request, self.namespace, cells, tick)
        return wire.Found(searcher.run(list(dict.fromkeys(places))) if places else [])

    def _borrowed(self, name: str) -> Callable[..., Any]:
        """A function that the reference answers from the other end of the pipe."""

        def borrowed(*args: Any, **keywords: Any) -> Any:
            self.channel.send(Call(name, wire.plain(args), wire.plain(keywords)))
            reply = self.channel.receive(is_trusted=True)
            if not isinstance(reply, Returned):
                raise ValueError(f"{name} cannot work with these arguments")
            return wire.as_result(reply.value)

        return borrowed


@cache
def _compiled(cell: int, statement: ast.stmt) -> CodeType:
    return compile(ast.Module([statement], []), faults.cell_file(cell), "exec", _FLAGS)  # type: ignore[no-any-return]


def _banned(*args: Any, **keywords: Any) -> NoReturn:
    raise RuntimeError("this calls a function that has already run into a limit")


def serve(channel: Channel) -> None:
    """Each Load starts over with an empty namespace."""
    session = None
    while request := channel.receive(is_trusted=True):
        if isinstance(request, Load):
            if session:
                session.namespace.clear()
            random.seed(0)  # so that a random answer scores the same in every run
            if any(re.search("rand|pylab", cell) for cell in request.cells):  # it is slow to import
                np.random.seed(0)
            session = Session(channel, request)
            try:
                channel.send(session.run_cells())
            except _StartOver as error:
                channel.send(error.args[0])
            except MemoryError:
                channel.send(Fault(FaultKind.MEMORY))
        elif isinstance(request, wire.Calls) and session:
            for key in request.keys:
                call = wire.decode(key, is_trusted=True)
                assert isinstance(call, Call)
                channel.send(session.answer(call))
        elif isinstance(request, wire.Search) and session:
            channel.send(session.search(request))
