"""IPython's reader of its own syntax, without the rest of IPython, which would slow every fork."""

import importlib
import sys
from importlib.util import find_spec, module_from_spec
from typing import Any


def _load() -> Any:
    before, spec = set(sys.modules), find_spec("IPython")
    assert spec
    sys.modules.setdefault("IPython", module_from_spec(spec))  # its __init__ is not run
    try:
        return importlib.import_module("IPython.core.inputtransformer2").TransformerManager()
    finally:  # so that a notebook can still import the whole
        for name in [name for name in sys.modules.keys() - before if name.startswith("IPython")]:
            del sys.modules[name]


transform_cell = _load().transform_cell
