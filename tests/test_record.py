"""Whatever the order of batches, decisions, regrades and kills, the record loses nothing."""

import random
import sys

import msgspec
import pytest
from classroom import (
    BLANK,
    FLAWED,
    LAB,
    RIGHT,
    cli,
    grade,
    rubric_with,
    snapshot,
    write,
)
from test_term import overrides

from grader.course.store import read_record
from grader.intake.notebook import read_notebook

WORK = {RIGHT: 100, FLAWED: 85, BLANK: 0}
# The command line, but the process dies just before its nth file is moved into place.
DYING = """import itertools, os, sys
from grader.cli import main
count, replace, nth = itertools.count(), os.replace, int(sys.argv.pop(1))
os.replace = lambda *paths: os._exit(9) if next(count) == nth else replace(*paths)
main()"""


class Model(msgspec.Struct, frozen=True):
    """What the record should hold, in the simplest terms."""

    work: dict = {}  # each student's notebooks, oldest first
    deductions: tuple = ()  # file, student and points, oldest first

    def with_batch(self, batch):
        new = {k: list(dict.fromkeys([*self.work.get(k, []), v])) for k, v in batch.items()}
        return Model(self.work | new, self.deductions)

    def with_file(self, name, rows):
        kept = [d for d in self.deductions if d[0] != name or d[1:] in rows]
        return Model(self.work, (*kept, *[(name, *r) for r in rows if (name, *r) not in kept]))

    @property
    def totals(self):
        newest = {student: points for _, student, points in self.deductions}
        earned = {k: ([0] + [WORK[n] for n in own if WORK[n]])[-1] for k, own in self.work.items()}
        return {k: max(0, points - newest.get(k, 0)) for k, points in earned.items()}

    def is_in(self, record):
        code = {
            k: [v.hand_in.notebooks[0].code for v in e.versions] for k, e in record.entries.items()
        }
        own = {
            k: [read_notebook(n, LAB).code for n in notebooks] for k, notebooks in self.work.items()
        }
        rows = [(d.student, int(d.value)) for d in record.decisions]
        return (code, rows) == (own, [d[1:] for d in self.deductions])


def step(rng, folder, model, number):
    """A command's arguments, and the model after it."""
    kind = rng.choice(["batch", "batch", "file", "file", "regrade"]) if number else "batch"
    if kind == "batch":
        batch = {k: rng.choice(list(WORK)) for k in rng.sample(["ada", "bob", "cy", "dee"], 2)}
        path = write(folder / f"batch{number}", {f"{k}.ipynb": v for k, v in batch.items()})
        return [path], model.with_batch(batch)
    if kind == "file":
        name = rng.choice("ab")
        students = rng.sample(sorted(model.work), rng.randint(0, 2))
        rows = [(student, rng.choice({"a": [1, 2], "b": [3, 4]}[name])) for student in students]
        lines = (f"{student},deduction,{points}," for student, points in rows)
        return overrides(folder, f"{name}.csv", *lines), model.with_file(name, rows)
    rubric = rubric_with(folder, ("cpu_seconds: 2", f"cpu_seconds: {number + 2}"))
    return ["--rubric", rubric], model


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_any_order_loses_nothing(tmp_path, seed):
    rng, model, out = random.Random(seed), Model(), tmp_path / "out"
    for number in range(12):
        args, following = step(rng, tmp_path, model, number)
        if number and rng.random() < 0.4:
            command = [sys.executable, "-c", DYING, str(nth := rng.choice([0, 1, 2, 3]))]
            done = cli("grade", *args, "--out", out, command=command)
            assert done.returncode in (0, 9), done.stderr
            model = following if nth else model
        else:
            model = following
            assert grade(*args, out=out).totals == model.totals
        assert model.is_in(read_record(out))
    assert grade(out=out).totals == model.totals
    assert not [
        path for path in snapshot(out) if {"kept", ".smoothing-lab-staging"} & set(path.parts)
    ]
