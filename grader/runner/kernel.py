"""The trusted side's handle on one notebook: loads it, calls it, and replaces it when it dies."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grader.runner.launch import Child, Launcher
from grader.runner.watchdog import Budget, Watchdog
from grader.runner.wire import Call, Fault, Garbled, Load, Loaded, Message, Returned, Running

RESTART_SECONDS = 0.25  # charged for each death, so that quick crashes use up the budget too
ENDS_PROCESS = {"cpu", "sleep", "wall", "total", "memory", "disk", "crash"}

Reply = Returned | Fault


@dataclass
class Program:
    """A notebook's code, and what its runs so far have shown."""

    cells: list[str]
    functions: list[str]
    values: list[str]
    budget: Budget
    fatal: list[Fault] = field(default_factory=list)
    hurried: bool = False  # statements were left out to save time
    hit_backstop: bool = False

    @cached_property
    def plots(self) -> bool:
        return bool(re.search("matplotlib(?! inline)|pylab|seaborn", "\n".join(self.cells)))


class Kernel:
    """`lender` answers the notebook's own calls to the names in `lent`."""

    def __init__(
        self,
        launcher: Launcher,
        program: Program,
        lent: Sequence[str] = (),
        lender: Callable[[Call], Reply] | None = None,
    ) -> None:
        self.launcher = launcher
        self.program = program
        self.lent = list(lent)
        self.lender = lender
        self.banned: list[str] = []  # functions not to be run into a limit a second time
        self._running: tuple[Child, Watchdog] | None = None
        self._position = Running(0, 0)

    @cached_property
    def loaded(self) -> Loaded:
        return self._load()

    def call(self, call: Call) -> Reply:
        if self.loaded and not self._running:
            self._load()
        if not self._running:
            return Fault("total")
        reply = self._exchange(call)
        return reply if isinstance(reply, Returned | Fault) else self._bury(Fault("crash"))

    def close(self) -> None:
        if self._running:
            child, watchdog = self._running
            self._running = None
            watchdog.dismiss()
            child.end()
            self.launcher.empty_scratch()

    def _load(self) -> Loaded:
        """Run the cells, again and again without each statement that ends the process."""
        program = self.program
        while not program.budget.is_spent:
            child = self.launcher.start(program.plots)
            self._running = child, Watchdog(child, program.budget, self.launcher.scratch)
            self._position = Running(0, 0)
            program.hurried = program.budget.is_low
            reply = self._exchange(
                Load(
                    program.cells,
                    program.functions,
                    program.values,
                    program.fatal,
                    self.lent,
                    self.banned,
                    program.hurried,
                )
            )
            if isinstance(reply, Loaded):
                return reply
            kind = reply.kind if isinstance(reply, Fault) else "crash"
            fault = self._bury(Fault(kind, cell=self._position.cell, line=self._position.line))
            if not self._position.cell and not self._position.line:
                raise RuntimeError(f"The notebook's process did not start ({kind}).")
            program.fatal.append(fault)
        return Loaded({}, dict.fromkeys(program.functions + program.values, Fault("total")))

    def _exchange(self, request: Load | Call) -> Message:
        assert self._running
        child, watchdog = self._running
        watchdog.step = object()
        try:
            child.channel.send(request)
            while True:
                reply = child.channel.receive()
                if isinstance(reply, Running) and isinstance(request, Load):
                    # Only forwards, and so never back to the start, which is our responsibility.
                    if (reply.cell, reply.line) > (self._position.cell, self._position.line):
                        self._position, watchdog.step = reply, object()
                elif isinstance(reply, Call) and self.lender and reply.name in self.lent:
                    child.channel.send(self.lender(reply))
                elif isinstance(reply, Fault) and reply.kind == "memory":
                    return self._bury(reply)
                else:
                    return reply
        except Garbled:
            return self._bury(Fault(watchdog.tripped or "crash"))
        finally:
            watchdog.step = None

    def _bury(self, fault: Fault) -> Fault:
        if self._running:
            self.program.budget.spent += RESTART_SECONDS
        self.program.hit_backstop |= fault.kind == "wall"
        self.close()
        return fault
