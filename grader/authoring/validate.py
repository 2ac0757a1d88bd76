"""Proves that the lab is sound: what CI runs."""

import ast
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from grader.authoring.build import built_notebooks
from grader.authoring.demo import invented
from grader.definition import paths
from grader.definition.lab import Lab, load_lab
from grader.definition.master import answer_cells
from grader.definition.mistakes import known_mistakes
from grader.marking.workers import Setup, mark_all
from grader.platforms.find import find_class
from grader.records.results import Result


def validate() -> Iterator[tuple[str, list[str]]]:
    """Yields each claim about the lab with what speaks against it."""
    lab = load_lab()
    stale = [
        f"{path} is not what the master and the rubric give; run `smoothing-lab build`."
        for path, text in built_notebooks().items()
        if not path.exists() or path.read_text("utf-8") != text
    ]
    yield "The built notebooks are fresh", stale
    yield "Nothing in lab/ is secret", list(_leaks(lab))
    if stale:
        return

    notebooks = {
        f"{folder.name}-{language}": (folder / paths.notebook_name(language)).read_bytes()
        for folder in (paths.SOLUTIONS, paths.HANDOUTS)
        for language in paths.LANGUAGES
    }
    mistakes = {f"mistake-{n}": mistake for n, mistake in enumerate(known_mistakes())}
    for n, (name, mistake) in enumerate(mistakes.items()):
        notebooks[name] = invented(paths.LANGUAGES[n % len(paths.LANGUAGES)], [mistake.id])
    results = mark_notebooks(notebooks)

    for folder, kind, total in [
        (paths.SOLUTIONS, "references", lab.rubric.maximum),
        (paths.HANDOUTS, "blank notebooks", 0),
    ]:
        own = [results[f"{folder.name}-{language}"] for language in paths.LANGUAGES]
        wrong = [
            f"{result.student} scores {result.total} and loses {_lost(result, lab)}. {result.note}"
            for result in own
            if (result.total, result.status) != (total, "ok")
        ]
        yield f"Both {kind} score {total:g}", wrong

    lost = {mistake.id: _lost(results[name], lab) for name, mistake in mistakes.items()}
    uncaught = [
        f"{m.id} costs points in {lost[m.id]}." for m in mistakes.values() if lost[m.id] != [m.item]
    ]
    yield f"All {len(mistakes)} known mistakes cost points, in their own item alone", uncaught
    unnamed = [
        f"{mistake.id} is diagnosed as {named}."
        for name, mistake in mistakes.items()
        if (named := [item.mistake for item in results[name].items if item.mistake]) != [mistake.id]
    ]
    yield f"All {len(mistakes)} known mistakes are named", unnamed


def mark_notebooks(notebooks: dict[str, bytes]) -> dict[str, Result]:
    """For notebooks of our own, so it works where confinement does not."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in notebooks.items():
            Path(folder, f"{name}.ipynb").write_bytes(data)
        _, submissions = find_class([Path(folder)])
        return {result.student: result for _, result in mark_all(submissions, Setup(sandbox=None))}


def _lost(result: Result, lab: Lab) -> list[str]:
    pairs = zip(result.items, lab.rubric.items, strict=False)
    return [item.id for item, entry in pairs if item.points < entry.points]


def _leaks(lab: Lab) -> Iterator[str]:
    handouts = {paths.notebook_name(language) for language in paths.LANGUAGES}
    for path in sorted(paths.HANDOUTS.iterdir()):
        if path.name in handouts:
            cells = json.loads(path.read_bytes())["cells"]
            if any(cell.get("outputs") for cell in cells):
                yield f"{path} holds stored outputs."
            text = _squeezed("".join("".join(cell["source"]) for cell in cells))
            yield from (f"{path} holds {what}." for what, code in _secrets(lab) if code in text)
        elif not path.name.startswith("."):
            yield f"{path} is no hand-out and does not belong in lab/."


def _secrets(lab: Lab) -> Iterator[tuple[str, str]]:
    for item, source in answer_cells().items():
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Assign | ast.Return | ast.Call | ast.BinOp | ast.Dict):
                code = _squeezed(ast.unparse(node))
                is_telling = len(code) > 24 and not code.startswith(tuple(lab.functions))
                if is_telling or isinstance(node, ast.Assign):
                    yield f"the solution of {item}, {code}", code
    yield "a hidden check", "deftest_"
    yield "a hidden check", "BEGINHIDDENTESTS"
    for entry in lab.items:
        args = [arg for call in entry.graded_calls.values() for arg in call.args or []]
        tables = {_squeezed(str(np.asarray(arg).tolist())) for arg in args}
        yield from ((f"a graded input of {entry.id}", table) for table in tables if len(table) > 40)


def _squeezed(code: str) -> str:
    return "".join(code.replace("'", '"').split())
