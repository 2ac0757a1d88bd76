"""A class of 200 with every mishap in it gives exactly the expected table, however it is run."""

import html
import itertools
import subprocess
import sys

import pytest
from classroom import SAVED_MARKS, as_saved, grade, rubric_with, snapshot, write
from mishaps import MISHAPS

pytestmark = pytest.mark.slow

QUICK = [
    ("near_miss: 0.5", ""),
    ("cpu_seconds: 2", "cpu_seconds: 1"),
    ("sleep_seconds: 5", "sleep_seconds: 1"),
    ("total_seconds: 30", "total_seconds: 10"),
    ("memory_mb: 1024", "memory_mb: 400"),
]
NOW_REVIEWED = "forged_outputs junk half_a_message the_reference draft_below only_answers"
_repeats = itertools.cycle(name for name, mishap in MISHAPS.items() if not mishap.is_slow)
CLASS = MISHAPS | {
    f"{name}{n}": MISHAPS[name]
    for n, name in zip(range(200 - len(MISHAPS)), _repeats, strict=False)
}


@pytest.fixture(scope="module")
def run_class(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    for student, mishap in CLASS.items():
        files = mishap.files if isinstance(mishap.files, dict) else {"{}.ipynb": mishap.files}
        write(folder / "in", {name.format(student): data for name, data in files.items()})
    rubric, before = rubric_with(folder, *QUICK), snapshot(folder / "in")

    def run(name, jobs):
        done = grade(folder / "in", "--rubric", rubric, "--jobs", jobs, out=folder / name)
        assert snapshot(folder / "in") == before
        assert not list(folder.parent.rglob("escaped*"))
        return done

    return run


@pytest.fixture(scope="module")
def run(run_class):
    return run_class("two", jobs=2)


@pytest.mark.parametrize("name", MISHAPS)
def test_mishap(run, name):
    row, mishap = run.rows[name], MISHAPS[name]
    assert (run.totals[name], row["status"]) == (mishap.total, mishap.status), row
    assert mishap.note in row["note"] if mishap.note else not row["note"]
    said = mishap.feedback
    if mishap.total is None:
        said = html.escape(mishap.note, quote=False)
    for phrase in filter(None, [said, mishap.total is not None and f'"total">{mishap.total:g} ']):
        assert phrase in run.page(name)
    assert len(run.page(name)) < 20_000


def test_marks_are_the_saved_ones(run):
    results = run.results
    saved = {k.removeprefix("mishap-"): v for k, v in SAVED_MARKS.items() if "mishap-" in k}
    assert len(saved) == 109
    for name in NOW_REVIEWED.split():
        saved[name] = saved[name] | {"status": "review"}
    assert {name: as_saved(results[name]) for name in saved} == saved


def test_whole_table(run):
    table = {student: (run.totals[student], row["status"]) for student, row in run.rows.items()}
    assert table == {student: (mishap.total, mishap.status) for student, mishap in CLASS.items()}
    assert len(table) == 200


def test_one_job_gives_the_same(run, run_class):
    assert run_class("one", jobs=1).rows == run.rows


def test_busy_machine_gives_the_same(run, run_class):
    spin = "import time\nwhile time.process_time() < 300: pass"
    spinners = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(2)]
    try:
        assert run_class("busy", jobs=2).rows == run.rows
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
