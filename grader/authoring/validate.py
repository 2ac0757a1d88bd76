"""Proves that a lab is sound: what CI runs."""

import ast
from collections.abc import Iterator

import numpy as np

from grader.authoring.build import stale_notebooks
from grader.authoring.demo import invented
from grader.common.errors import authors_errors
from grader.common.words import LANGUAGES
from grader.definition.cells import read_built
from grader.definition.lab import Lab
from grader.definition.master import SOLUTION
from grader.intake.notebook import read_notebook
from grader.marking.workers import mark_all
from grader.records.hand_ins import HandIn
from grader.records.marks import Marks
from grader.runner.launch import Sandbox


def validate(lab: Lab) -> Iterator[tuple[str, list[str]]]:
    """Yields each claim about the lab with what speaks against it."""
    yield "The built notebooks are fresh", (stale := stale_notebooks(lab))
    with authors_errors(lab.folder / "solutions"):
        leaks = list(_leaks(lab))
    yield "Nothing in lab/ is secret", leaks
    if stale:
        return

    built = {
        str(path(lang)): path(lang) for path in (lab.solved, lab.handout) for lang in LANGUAGES
    }
    notebooks = {name: path.read_bytes() for name, path in built.items()}
    for n, mistake in enumerate(lab.mistakes):
        notebooks[mistake.id] = invented(lab, LANGUAGES[n % len(LANGUAGES)], [mistake.id])
    marks = mark_notebooks(lab, notebooks)
    lost = {name: _lost(marks[name], lab) for name in marks}

    for path, kind, total in [
        (lab.solved, "references", sum(i.rubric.points for i in lab.items if not i.is_manual)),
        (lab.handout, "blank notebooks", 0),
    ]:
        wrong = [
            f"{name} scores {marks[name].total} and loses {lost[name]}. "
            + " ".join(marks[name].reasons + marks[name].notes)
            for name in map(str, map(path, LANGUAGES))
            if marks[name].total != total or (total and marks[name].reasons)
        ]
        yield f"Both {kind} score {total:g}", wrong
    if not lab.mistakes:
        return
    uncaught = [
        f"{m.id} costs points in {lost[m.id]}." for m in lab.mistakes if lost[m.id] != [m.item]
    ]
    yield f"All {len(lab.mistakes)} known mistakes cost points, in their own item alone", uncaught
    unnamed = [
        f"{mistake.id} is diagnosed as {named}."
        for mistake in lab.mistakes
        if (named := [i.mistake for i in marks[mistake.id].items if i.mistake]) != [mistake.id]
    ]
    yield f"All {len(lab.mistakes)} known mistakes are named", unnamed
    misjudged = [
        f"{mistake.id} has the slips {[slip.line for slip in slips]}."
        for mistake in lab.mistakes
        if len(slips := [s for i in marks[mistake.id].items for s in i.slips]) != mistake.is_slip
    ]
    yield "Those that are slips count as one slip, and the others as none", misjudged


def mark_notebooks(lab: Lab, notebooks: dict[str, bytes]) -> dict[str, Marks]:
    """For notebooks of our own, so it also works where confinement does not."""
    hand_ins = {name: HandIn([], [read_notebook(data, lab)]) for name, data in notebooks.items()}
    return dict(mark_all(lab, hand_ins, Sandbox.IF_POSSIBLE))


def _lost(marks: Marks, lab: Lab) -> list[str]:
    pairs = zip(marks.items, lab.rubric.items, strict=False)
    return [item.id for item, entry in pairs if entry.checks and item.points < entry.points]


def _leaks(lab: Lab) -> Iterator[str]:
    for path in sorted(lab.folder.glob("lab/[!.]*")):
        if path not in map(lab.handout, LANGUAGES):
            yield f"{path} is no hand-out and does not belong in lab/."
            continue
        cells = read_built(path)["cells"]
        if any(cell.get("outputs") for cell in cells):
            yield f"{path} holds stored outputs."
        text = _squeezed("".join(cell["source"] for cell in cells))
        yield from (f"{path} holds {what}." for what, code in _secrets(lab) if code in text)


def _secrets(lab: Lab) -> Iterator[tuple[str, str]]:
    for entry in lab.items:
        source = lab.master.answers["en"][entry.id]
        if entry.is_manual:
            yield f"the solution of {entry.id}", _squeezed(SOLUTION.findall(source)[0])
            continue
        shown = _squeezed(SOLUTION.sub("", source))
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Assign | ast.Return | ast.Call | ast.BinOp | ast.Dict):
                code = _squeezed(ast.unparse(node))
                is_telling = len(code) > 24 and not code.startswith(tuple(lab.functions))
                is_key = isinstance(node, ast.Assign) and not entry.is_code
                if (is_telling or is_key) and code not in shown:
                    yield f"the solution of {entry.id}, {code}", code
    yield "a hidden check", "deftest_"
    yield "a hidden check", "BEGINHIDDENTESTS"
    for entry in lab.items:
        trials = [trial for check in entry.checks for trial in check.graded]
        calls = [call for trial in trials for call in trial.usual]
        args = [arg for call in calls for arg in call.args or []]
        tables = {_squeezed(str(a.tolist() if isinstance(a, np.ndarray) else a)) for a in args}
        yield from ((f"a graded input of {entry.id}", table) for table in tables if len(table) > 40)


def _squeezed(code: str) -> str:
    return "".join(code.replace("\\n", "").replace("\\", "").replace("'", '"').split())
