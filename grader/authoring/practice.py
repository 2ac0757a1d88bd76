"""Makes the notebook's helper cell: the helpers' source, their words, and practice results.

Of the reference and the known mistakes it embeds only what they return on the public cases.
"""

import ast
import json
import runpy
from typing import Any

import numpy as np

from grader.authoring.stubs import blank_values
from grader.common.words import words_in
from grader.definition import paths
from grader.definition.cells import HELPERS_BEGIN, HELPERS_END
from grader.definition.lab import Item, Lab
from grader.definition.master import answer_cells, reference
from grader.runner.wire import encode

_HELPERS = paths.SOLUTIONS / "helpers"
_SHARED = [
    paths.PACKAGE / "student" / f"{name}.py" for name in ("compare", "forms", "link", "selfcheck")
]
_MODULES = ["drawing", "pictures", "slider", "market"]


def helper_code(lab: Lab, language: str) -> str:
    """A module of its own, so that no name in the notebook can disturb it."""
    files = [*_SHARED, *(_HELPERS / f"{module}.py" for module in _MODULES)]
    source = "\n\n".join(_without_own_imports(file.read_text("utf-8")) for file in files)
    sections = {name: words_in(language)[name] for name in ("mismatch", "wanted", "form", "check")}
    data = {
        "words": sections | words_in(language, _HELPERS / "words.toml"),
        "items": {item.id: _practice(item, lab, language) for item in lab.items},
        **runpy.run_path(str(paths.SOLUTIONS / "picture_data.py"))["picture_data"](reference()),
    }
    lines = ",\n".join(
        f"{json.dumps(key)}:{json.dumps(value, ensure_ascii=False, separators=(',', ':'))}"
        for key, value in data.items()
    )
    return (
        f"{HELPERS_BEGIN}\n"
        "from types import ModuleType\n\n"
        'lab = ModuleType("lab")\n'
        f"exec(compile(r'''\n{source}''', 'lab', 'exec', dont_inherit=True), vars(lab))\n"
        f"lab.connect(globals(), r'''{{\n{lines}\n}}''')\n"
        f"{HELPERS_END}"
    )


def _without_own_imports(source: str) -> str:
    lines = source.splitlines(keepends=True)
    for statement in reversed(ast.parse(source).body):
        module = statement.module if isinstance(statement, ast.ImportFrom) else None
        if module and module.partition(".")[0] in ("grader", "solutions"):
            del lines[statement.lineno - 1 : statement.end_lineno]
    return "".join(lines)


def _practice(item: Item, lab: Lab, language: str) -> dict[str, Any]:
    title = item.rubric.title[language]
    if not item.is_code:
        blanks = blank_values(answer_cells()[item.id])
        forms = {name: (type(form).__name__, vars(form)) for name, form in item.about.forms.items()}
        return {"title": title, "forms": forms, "blank": {k: repr(v) for k, v in blanks.items()}}
    calls = public_calls(item, language)
    right = getattr(reference(), item.id)
    earlier = lab.functions[: lab.functions.index(item.id)]
    return {
        "title": title,
        "builds_on": [name for name in item.about.builds_on if name in earlier],
        "parts": item.about.parts,
        "row": item.about.row[language],
        "cases": [
            {
                "about": about,
                "args": [np.asarray(arg).tolist() for arg in args],
                "right": _stored(right(*args)),
            }
            for about, args in calls
        ],
        "mistakes": [
            (mistake.says[language], [_stored(mistake.result(args)) for _, args in calls])
            for mistake in item.mistakes
        ],
    }


def public_calls(item: Item, language: str) -> list[tuple[str, list[Any]]]:
    calls: dict[bytes, tuple[str, list[Any]]] = {}
    for trial in [trial for check in item.checks for trial in check.public]:
        for call in trial.calls():
            about = trial.about[language] if trial.about else ""
            calls.setdefault(encode(call), (about, call.args or []))
    return list(calls.values())


def _stored(result: Any) -> Any:
    if isinstance(result, np.ndarray | np.generic):
        result = result.tolist()
    if isinstance(result, tuple):
        return {"parts": list(map(_stored, result))}
    if isinstance(result, list):
        return list(map(_stored, result))
    # In two steps, so that the last bits of this processor cannot tip a 5.
    return float(f"{float(f'{result:.13g}'):.8g}") if isinstance(result, float) else result
