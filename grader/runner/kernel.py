"""The trusted side's handle on one notebook: loads it, calls it, and replaces it when it dies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from grader.runner import wire
from grader.runner.launch import Child, Launcher
from grader.runner.limits import Budget
from grader.runner.watchdog import Watchdog
from grader.runner.wire import Call, Fault, FaultKind, Load, Loaded, Returned, Running
from grader.student.forms import Form

RESTART_SECONDS = 0.25  # charged for each death, so that quick crashes use up the budget too
_START = Running(0, 0)

Reply = Returned | Fault


@dataclass
class Program:
    """A notebook's code, and what its runs so far have shown."""

    cells: list[str]
    functions: list[str]
    values: Mapping[str, Form]
    budget: Budget
    questions: Mapping[str, Any] = field(default_factory=dict)  # that it shows, for the checks
    fatal: list[Fault] = field(default_factory=list)  # statements that ended a process
    definitions_only: bool = False  # other statements were left out to save time
    hit_wall_limit: bool = False
    needs_matplotlib: bool = False

    @property
    def names(self) -> list[str]:
        return [*self.functions, *self.values]


class Scope(NamedTuple):
    """How a program is run."""

    cell_count: int | None = None  # None for all
    lent: tuple[str, ...] = ()  # the lender answers the notebook's own calls to these functions
    banned: tuple[str, ...] = ()  # these raise, instead of running into a limit a second time
    edits: tuple[tuple[int, str], ...] = ()  # cells that are replaced, each with its new source


class Kernel:
    """Starts its process only when it is first needed."""

    def __init__(
        self, launcher: Launcher, program: Program, lender: Callable[[Call], Reply] | None = None
    ) -> None:
        self.launcher = launcher
        self.program = program
        self.scope = Scope()
        self.lender = lender
        self._is_loaded = False
        self._running: tuple[Child, Watchdog] | None = None
        self._position = _START

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def switch(self, scope: Scope) -> None:
        if scope.cell_count != self.scope.cell_count:
            self.close()  # the other cells may have left changes in modules
        self._is_loaded &= scope == self.scope
        self.scope = scope

    def load(self) -> Loaded:
        """Run the cells. If a statement ends the process, start again without it."""
        program, (count, lent, banned, edits) = self.program, self.scope
        cells = [*(dict(enumerate(program.cells)) | dict(edits)).values()][:count]
        while not program.budget.is_spent:
            is_fresh = not self._running
            if is_fresh:
                child = self.launcher.start(program.needs_matplotlib)
                self._running = child, Watchdog(child, program.budget, self.launcher.scratch)
            self._position, program.definitions_only = _START, program.budget.is_low
            forms = {name: form.as_data() for name, form in program.values.items()}
            names = program.functions, forms, program.fatal, list(lent), list(banned)
            reply = self._exchange(Load(cells, *names, program.definitions_only))
            if isinstance(reply, Loaded):
                self._is_loaded = True
                return reply
            if isinstance(reply, wire.NeedsMatplotlib):
                continue
            kind = self._end(reply.kind if isinstance(reply, Fault) else FaultKind.CRASH).kind
            if not is_fresh:
                continue  # it has seen graded inputs and could leak them through its position
            if self._position == _START and kind != FaultKind.TOTAL:
                raise RuntimeError(f"The notebook's process did not start ({kind}).")
            program.fatal.append(Fault(kind, cell=self._position.cell, line=self._position.line))
        self.close()
        return Loaded({}, dict.fromkeys(program.names, Fault(FaultKind.TOTAL)), {})

    def call(self, call: Call) -> Reply:
        return self.call_all([call])[0]

    def call_all(self, calls: Sequence[Call]) -> list[Reply]:
        """Their replies, up to the first that ends the process."""
        if not self._is_ready():
            return [Fault(FaultKind.TOTAL)]
        replies: list[Reply] = []
        request: wire.Calls | None = wire.Calls([call.key for call in calls])
        while self._running and len(replies) < len(calls):
            reply, request = self._exchange(request), None
            if isinstance(reply, wire.NeedsMatplotlib):
                return replies + self.call_all(calls[len(replies) :])
            replies.append(reply if isinstance(reply, Reply) else self._end(FaultKind.CRASH))
        return replies

    def search(self, request: wire.Search) -> list[wire.Mend] | Fault:
        if not self._is_ready():
            return Fault(FaultKind.TOTAL)
        self._position = _START
        if isinstance(reply := self._exchange(request), wire.Found):
            return reply.mends
        self.close()
        return reply if isinstance(reply, Fault) else []

    def close(self) -> None:
        if self._running:
            child, watchdog = self._running
            self._running = None
            watchdog.stop()
            child.end()
            self.launcher.empty_scratch()

    def _is_ready(self) -> bool:
        if not (self._running and self._is_loaded):
            self.load()
        return bool(self._running)

    def _exchange(self, request: wire.Message | None) -> wire.Message:
        """The next reply. Each has limits of its own, also where one request has several."""
        assert self._running
        child, watchdog = self._running
        watchdog.step = object()
        try:
            if request:
                child.channel.send(request)
            while True:
                match reply := child.channel.receive():
                    case Running(cell, line) if isinstance(request, Load | wire.Search):
                        # Accept only later positions, or a notebook could reset its time limit.
                        if (cell, line) > (self._position.cell, self._position.line):
                            self._position, watchdog.step = reply, object()
                    case Call(name) if self.lender and name in self.scope.lent:
                        watchdog.is_served = True
                        lent, watchdog.is_served = self.lender(reply), False
                        if isinstance(lent, Fault) and lent.kind.ends_process:
                            return self._end(lent.kind)  # the student chose those arguments
                        child.channel.send(lent)
                    case Fault(FaultKind.MEMORY):  # the process lives, but may hold what it took
                        return self._end(FaultKind.MEMORY)
                    case wire.NeedsMatplotlib():
                        if self.program.needs_matplotlib:
                            return self._end(FaultKind.CRASH)
                        self.program.needs_matplotlib = True
                        self.close()
                        return reply
                    case _:
                        return reply
        except wire.Garbled:
            return self._end(watchdog.exceeded or child.cause_of_death())
        finally:
            watchdog.step = None

    def _end(self, kind: FaultKind) -> Fault:
        """End the process because of a fault of this kind."""
        if self._running:
            self.program.budget.spent += RESTART_SECONDS
        self.program.hit_wall_limit |= kind == FaultKind.WALL
        self.close()
        return Fault(kind)
