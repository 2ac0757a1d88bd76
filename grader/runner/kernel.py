"""The trusted side's handle on one notebook: loads it, calls it, and replaces it when it dies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from grader.runner.launch import Child, Launcher
from grader.runner.watchdog import Budget, Watchdog
from grader.runner.wire import (
    Batch,
    Call,
    Fault,
    Garbled,
    Kind,
    Load,
    Loaded,
    Message,
    Replies,
    Returned,
    Running,
)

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
    plots: bool = False  # it needs the real matplotlib


class Kernel:
    """Starts its process only when it is first needed."""

    def __init__(self, launcher: Launcher, program: Program) -> None:
        self.launcher = launcher
        self.program = program
        self.banned: list[str] = []  # functions not to be run into a limit a second time
        self._lent: list[str] = []
        self._lender: Callable[[Call], Reply] | None = None
        self._is_loaded = False
        self._running: tuple[Child, Watchdog] | None = None
        self._position = Running(0, 0)

    def lend(self, names: Sequence[str], lender: Callable[[Call], Reply]) -> None:
        """From the next load on, `lender` answers the notebook's own calls to these names."""
        self._lent, self._lender, self._is_loaded = list(names), lender, False

    def load(self) -> Loaded:
        """Run the cells, again and again without each statement that ends the process."""
        program = self.program
        while not program.budget.is_spent:
            is_fresh = not self._running
            if is_fresh:
                child = self.launcher.start(program.plots)
                self._running = child, Watchdog(child, program.budget, self.launcher.scratch)
            self._position = Running(0, 0)
            program.hurried = program.budget.is_low
            names = program.functions, program.values
            load = Load(
                program.cells, *names, program.fatal, self._lent, self.banned, program.hurried
            )
            reply = self._exchange(load)
            if isinstance(reply, Loaded):
                self._is_loaded = True
                return reply
            if self._switches_to_plots(reply):
                continue
            kind = reply.kind if isinstance(reply, Fault) else "crash"
            fault = self._bury(Fault(kind, cell=self._position.cell, line=self._position.line))
            if not is_fresh:
                continue  # it knows graded inputs, so nothing it says may reach another process
            if self._position == Running(0, 0) and kind != "total":
                raise RuntimeError(f"The notebook's process did not start ({kind}).")
            program.fatal.append(fault)
        self.close()
        return Loaded({}, dict.fromkeys(program.functions + program.values, Fault("total")))

    def call(self, call: Call) -> Reply:
        if not (self._running and self._is_loaded):
            self.load()
        if not self._running:
            return Fault("total")
        reply = self._exchange(call)
        if self._switches_to_plots(reply):
            return self.call(call)
        return reply if isinstance(reply, Returned | Fault) else self._bury(Fault("crash"))

    def call_many(self, calls: list[Call]) -> list[Reply]:
        """Replies to the first few, or all, or none. What is left can be called one by one."""
        if not (self._running and self._is_loaded):
            return []
        batch = self._exchange(Batch(calls))
        if isinstance(batch, Replies) and not any(
            _is(reply, "memory") or _is(reply, "plots") for reply in batch.replies
        ):
            return batch.replies
        self._bury(Fault("crash"))
        return []

    def close(self) -> None:
        if self._running:
            child, watchdog = self._running
            self._running = None
            watchdog.dismiss()
            child.end()
            self.launcher.empty_scratch()

    def _exchange(self, request: Load | Call | Batch) -> Message:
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
                elif isinstance(reply, Call) and self._lender and reply.name in self._lent:
                    child.channel.send(self._lender(reply))
                elif _is(reply, "memory"):  # the process lives on, but may hold what it took
                    return self._bury(Fault("memory"))
                elif _is(reply, "plots") and self.program.plots:
                    raise Garbled
                else:
                    return reply
        except Garbled:
            return self._bury(Fault(watchdog.tripped or "crash"))
        finally:
            watchdog.step = None

    def _switches_to_plots(self, reply: Message) -> bool:
        if switches := _is(reply, "plots"):
            self.program.plots = True
            self.close()
        return switches

    def _bury(self, fault: Fault) -> Fault:
        if self._running:
            self.program.budget.spent += RESTART_SECONDS
        self.program.hit_backstop |= fault.kind == "wall"
        self.close()
        return fault


def _is(reply: Message, kind: Kind) -> bool:
    return isinstance(reply, Fault) and reply.kind == kind
