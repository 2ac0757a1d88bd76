"""Proves on first use that the sandbox in WebAssembly marks rightly, and confines."""

import tempfile
from pathlib import Path

from grader.common.errors import CannotConfine
from grader.definition.lab import Lab
from grader.intake.notebook import read_notebook
from grader.marking.marker import Marker
from grader.runner.kernel import Kernel, Program
from grader.runner.limits import Budget
from grader.runner.wasm.launcher import WasmLauncher
from grader.runner.wire import Call, Returned

# Goes through Pyodide's bridge to Deno itself, as Python's own `open` sees no real file anyway.
_READER = """def read(path):
    import pyodide_js
    return pyodide_js.constructor.constructor("path", "return Deno.readTextFileSync(path)")(path)"""


def prove(lab: Lab, runtime: Path) -> None:
    limits = lab.rubric.limits
    with tempfile.TemporaryDirectory(dir=runtime.parent) as scratch:
        launcher, canary = WasmLauncher(Path(scratch), limits, runtime), runtime.parent / "canary"
        canary.write_text("secret")
        solved = read_notebook(lab.solved("en").read_bytes(), lab)
        try:
            marks, _ = Marker(lab, launcher).mark(solved, lab.items, Budget(limits))
            with Kernel(launcher, Program(["", _READER], ["read"], {}, Budget(limits))) as kernel:
                own = kernel.call(Call("read", [str(runtime / "child.mjs")]))
                other = kernel.call(Call("read", [str(canary)]))
        except (RuntimeError, OSError) as error:
            raise CannotConfine(str(error)) from error
    for item in [item for item in marks if not all(item.checks.values())]:
        why = f"{item.failure.gist} {item.failure.message}" if item.failure else ""
        raise CannotConfine(f"the reference loses points for {item.id} in WebAssembly: {why}")
    if not isinstance(own, Returned) or isinstance(other, Returned):
        raise CannotConfine("Deno does not allow exactly the files that it should")
