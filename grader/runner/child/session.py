"""Runs one notebook's cells, then answers calls until the pipe closes."""

import __future__

import ast
import asyncio
import builtins
import inspect
import random
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from grader.runner import wire
from grader.runner.child import faults, statements
from grader.runner.child.answers import Answers
from grader.runner.wire import Call, Channel, Fault, Load, Loaded, Returned, Running

# Annotations stay unevaluated, so one that names a missing package does no harm.
_FLAGS = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | __future__.annotations.compiler_flag


class QuietShell:
    """Takes IPython's place: magics and shell commands do nothing."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *args, **keywords: None


class Session:
    def __init__(self, channel: Channel, load: Load) -> None:
        self.channel = channel
        self.load = load
        sys.modules["__main__"] = ModuleType("__main__")
        self.namespace = vars(sys.modules["__main__"])
        self.answers = Answers(load, self.namespace)
        self.faults: dict[str, Fault] = {}
        self.fatal = {(fault.cell, fault.line): fault for fault in load.fatal}
        self.pinned: dict[str, Any] = dict.fromkeys(load.banned, _banned)
        self.pinned.update((name, self._borrowed(name)) for name in load.lent)

    def run_cells(self) -> Loaded:
        self._run_cell(0)
        given = set(self.namespace)
        for cell in range(1, len(self.load.cells)):
            self._run_cell(cell)
        return Loaded(self.answers.finish(given), self._faults_of_answers())

    def _faults_of_answers(self) -> dict[str, Fault]:
        names = self.load.functions + self.load.values
        return {name: self.faults[name] for name in names if name in self.faults}

    def _run_cell(self, cell: int) -> None:
        if (cell, 0) in self.fatal:
            return
        self.channel.send(Running(cell, 0))
        for statement in list(statements.split(self.load.cells[cell])):
            if isinstance(statement, statements.Broken):
                fault = faults.describe(statement.error, {})
                fault.cell, fault.line = cell, statement.line
                self.faults.update(dict.fromkeys(statement.names, fault))
            elif not self._is_left_out(cell, statement):
                failure = self.fatal.get((cell, statement.lineno)) or self._run(cell, statement)
                if failure:
                    self.faults.update(dict.fromkeys(statements.bound_names(statement), failure))

    def _is_left_out(self, cell: int, statement: ast.stmt) -> bool:
        if statements.is_stub(statement):
            return statements.bound_names(statement)[0] in self.load.functions
        if self.load.hurried and cell and not statements.is_definition(statement):
            return set(self.load.values).isdisjoint(statements.bound_names(statement))
        return False

    def _run(self, cell: int, statement: ast.stmt) -> Fault | None:
        self.channel.send(Running(cell, statement.lineno))
        code = None
        try:
            self.namespace.update(self.pinned)
            code = compile(ast.Module([statement], []), faults.cell_file(cell), "exec", _FLAGS)
            outcome = eval(code, self.namespace)
            if code.co_flags & inspect.CO_COROUTINE:
                asyncio.run(outcome)
        except MemoryError:
            raise  # what it took may still be held, so this process is done for
        except BaseException as error:
            fault = faults.describe(error, self.faults)
            if not fault.line:
                fault.cell, fault.line = cell, getattr(error, "lineno", 0) or statement.lineno
            return fault
        finally:
            self.namespace.update(self.pinned)
            if code:
                self.answers.note(cell, statement, code)
        return None

    def answer(self, call: Call) -> Returned | Fault:
        try:
            value = self.answers.latest[call.name]
            if call.args is not None:
                value = value(*call.args, **call.keywords)
            return Returned(wire.plain(value))
        except BaseException as error:
            return faults.describe(error, self.faults)

    def _borrowed(self, name: str) -> Callable[..., Any]:
        """A function that the reference answers from the other end of the pipe."""

        def borrowed(*args: Any, **keywords: Any) -> Any:
            self.channel.send(Call(name, wire.plain(args), wire.plain(keywords)))
            reply = self.channel.receive()
            if not isinstance(reply, Returned):
                raise ValueError(f"{name} cannot work with these arguments")
            return tuple(reply.value) if isinstance(reply.value, list) else reply.value

        return borrowed


def _banned(*args: Any, **keywords: Any) -> NoReturn:
    raise RuntimeError("this calls a function that has already run into a limit")


def prepare() -> None:
    """What every session needs. A template does it once for all its children."""
    vars(builtins).update(get_ipython=QuietShell, display=print)
    np.random.seed(0)
    for name in [name for name in sys.modules if name.partition(".")[0] == "grader"]:
        del sys.modules[name]


def serve(channel: Channel) -> None:
    random.seed(0)  # a guess drawn by lot gets the same marks in every run
    load = channel.receive(limit=1 << 30)
    assert isinstance(load, Load)
    session = Session(channel, load)
    try:
        channel.send(session.run_cells())
    except MemoryError:
        channel.send(Fault("memory"))
    while isinstance(call := channel.receive(), Call):
        channel.send(session.answer(call))
