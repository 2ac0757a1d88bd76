"""Makes the notebook's helper cell: the helpers' source, their words, and practice results.

Of the reference and the known mistakes it embeds only what they return on the public cases.
"""

import ast
import inspect
import json
import runpy
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from grader.authoring.stubs import blank_values
from grader.common.errors import Refusal
from grader.common.words import words_in
from grader.definition.cells import HELPERS_BEGIN, HELPERS_END
from grader.definition.items import Item
from grader.definition.lab import Lab

_STUDENT = Path(__file__).parents[1] / "student"
_MODULES = ("compare", "other_forms", "forms", "tracing", "link", "selfcheck")
_SECTIONS = ("mismatch", "wanted", "form", "other_form", "check")


def helper_code(lab: Lab, language: str) -> str:
    """A module of its own, so that no name in the notebook can disturb it."""
    helpers, pictures = lab.folder / "solutions/helpers", lab.folder / "solutions/picture_data.py"
    files = [_STUDENT / f"{name}.py" for name in _MODULES]
    files += [helpers / f"{name}.py" for name in lab.settings.helpers]
    if missing := [path for path in files if not path.exists()]:
        raise Refusal(f"{helpers.parent / 'lab.toml'}: there is no {missing[0]}; mend `helpers`.")
    source = "\n\n".join(map(_without_own_imports, files))
    words = {name: words_in(language)[name] for name in _SECTIONS}
    data = {
        "words": words | words_in(language, helpers / "words.toml"),
        "given": lab.master.given[language],
        "items": {item.id: _practice(item, lab, language) for item in lab.items},
    }
    if pictures.exists():
        data |= runpy.run_path(str(pictures))["picture_data"](lab.master.reference)
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("'''", "''\\u0027")
    # On one line each, so that unfolding the cell does not bury the notebook.
    return (
        f"{HELPERS_BEGIN}\n"
        "from types import ModuleType\n"
        'lab = ModuleType("lab")\n'
        f"exec(compile({source!r}, 'lab', 'exec', dont_inherit=True), vars(lab))\n"
        f"lab.connect(globals(), r'''{text}''')\n"
        f"{HELPERS_END}"
    )


def _without_own_imports(path: Path) -> str:
    source = path.read_text("utf-8")
    lines = source.splitlines(keepends=True)
    for statement in reversed(ast.parse(source, path).body):
        module = statement.module if isinstance(statement, ast.ImportFrom) else None
        if module and module.partition(".")[0] in ("grader", "solutions"):
            del lines[statement.lineno - 1 : statement.end_lineno]
    return "".join(lines)


def _practice(item: Item, lab: Lab, language: str) -> dict[str, Any]:
    title = item.rubric.title[language]
    if item.is_manual:
        return {"title": title, "by_hand": True}
    if not item.is_code:
        blanks = blank_values(lab.master.answers["en"][item.id])
        forms = {name: form.as_data() for name, form in item.about.forms.items()}
        return {"title": title, "forms": forms, "blank": {k: repr(v) for k, v in blanks.items()}}
    calls = [(each.about[language], each.call.args or []) for each in item.public_calls]
    right = getattr(lab.master.reference, item.id)
    earlier = lab.functions[: lab.functions.index(item.id)]
    return {
        "title": title,
        "builds_on": [name for name in item.about.builds_on if name in earlier],
        "parameters": list(inspect.signature(right).parameters),
        "parts": item.about.parts,
        "row": item.about.row[language],
        "other_forms": item.about.other_forms,
        "ordinary": sum(each.is_ordinary for each in item.public_calls),  # these come first
        "cases": [
            {
                "about": about,
                "args": [
                    {"array": a.tolist()}
                    if isinstance(a, np.ndarray | np.generic)
                    else {"plain": a}
                    for a in args
                ],
                "right": _stored(right(*deepcopy(args))),
            }
            for about, args in calls
        ],
        "mistakes": [
            (mistake.says[language], [_stored(mistake.result(args)) for _, args in calls])
            for mistake in item.mistakes
        ],
    }


def _stored(result: Any) -> Any:
    if isinstance(result, np.ndarray | np.generic):
        result = result.tolist()
    if isinstance(result, tuple):
        return {"parts": list(map(_stored, result))}
    if isinstance(result, list):
        return list(map(_stored, result))
    # Round to 13 digits first, so that differences between processors cannot change the 8th.
    return float(f"{float(f'{result:.13g}'):.8g}") if isinstance(result, float) else result
