"""nbgrader in both directions, with its real commands."""

import csv
import itertools
import json
import os
import sys

import pytest
from classroom import FLAWED, ITEMS, LAB, RIGHT, cli, edited, grade, standard, write
from nbgrader.api import Gradebook
from nbgrader.apps import NbGraderAPI
from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import notebook_hash

from grader.common.words import LANGUAGES
from grader.definition.cells import grade_id

pytestmark = pytest.mark.slow

NOTEBOOK = "smoothing/smoothing_en.ipynb"


def nbgrader(course, *args):
    done = cli(*args, command=[sys.executable, "-m", "nbgrader"], cwd=course)
    assert done.returncode == 0, done.stderr


def gradebook(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}")


def exported(course):
    nbgrader(course, "export")
    with open(course / "grades.csv", encoding="utf-8") as file:
        return {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}


def new_course(folder):
    unactivated = os.environ | {"PATH": os.defpath}
    done = cli("release", folder / "course", "--for=nbgrader", "--lang=en", env=unactivated)
    assert done.returncode == 0, done.stderr
    return folder / "course"


# Every known mistake, one for each item in a notebook, since each costs in its own item alone.
BY_ITEM = [[m.id for m in LAB.mistakes if m.item == item] for item in ITEMS]
MISTAKEN = {f"mistakes{n}": ids for n, ids in enumerate(itertools.zip_longest(*BY_ITEM))}
TOTALS = {"blank": 0, "source": 100, "de": 100, "en": 100}


@pytest.fixture(scope="module")
def autograded(tmp_path_factory):
    """The course, the scores of stock autograde, and the run of `grade` on it."""
    course = new_course(tmp_path_factory.mktemp("stock"))
    notebooks = {name: standard("en", mistakes) for name, mistakes in MISTAKEN.items()}
    notebooks["blank"] = (course / "release" / NOTEBOOK).read_bytes()
    notebooks["source"] = (course / "source" / NOTEBOOK).read_bytes()
    for language in LANGUAGES:
        notebooks[language] = LAB.solved(language).read_bytes()
    write(course, {f"submitted/{name}/{NOTEBOOK}": data for name, data in notebooks.items()})
    nbgrader(course, "autograde", "smoothing")
    with gradebook(course) as book:
        scores = {
            submission.student_id: {g.name: g.score for g in submission.notebooks[0].grades}
            for submission in book.assignment_submissions("smoothing")
        }
    return course, scores, grade(course, out=course.parent / "out")


@pytest.mark.parametrize("name", [*TOTALS, *MISTAKEN])
def test_stock_autograde_gives_the_same_scores(autograded, name):
    _, scores, run = autograded
    assert scores[name] == {item: float(run.rows[name][item]) for item in ITEMS}
    assert run.totals[name] == TOTALS[name] if name in TOTALS else run.totals[name] < 100


def test_stock_commands_show_no_secret(autograded):
    course = autograded[0]
    released = (course / "release" / NOTEBOOK).read_text("utf-8")
    nbgrader(course, "generate_assignment", "smoothing", "--force")
    assert (course / "release" / NOTEBOOK).read_text("utf-8") == released
    cells = json.loads(released)["cells"]
    shown = json.dumps([cell["source"] for cell in cells if grade_id(cell) != "helpers"])
    for item in ITEMS:
        for line in [x for x in LAB.master.solution(item).split("\n") if x[-1] not in "{}"]:
            assert json.dumps(line.strip())[1:-1] not in shown
    nbgrader(course, "generate_feedback", "smoothing", "--student", "blank")
    assert "joint" not in (course / "feedback/blank/smoothing/smoothing_en.html").read_text("utf-8")
    cells = json.loads((course / "source" / NOTEBOOK).read_bytes())["cells"]
    assert ["".join(c["source"]).count("(") for c in cells if grade_id(c) in ITEMS] == [1] * 8


def test_grade_fills_the_gradebook(tmp_path):
    course = new_course(tmp_path)
    stripped = edited(lambda notebook: [cell.pop("metadata") for cell in notebook["cells"]], FLAWED)
    files = {
        f"submitted/ada/{NOTEBOOK}": RIGHT,
        "submitted/ada/smoothing/timestamp.txt": "2026-07-01 12:00:00.000000 UTC",
        "submitted/bob/smoothing/renamed.ipynb": stripped,
        "submitted/bob/smoothing/timestamp.txt": "",
        "submitted/ada/smoothing/submission_secret.txt": "ada's",
        f"submitted/cy/{NOTEBOOK}": b"",
        "submitted/cy/smoothing/submission_secret.txt": "cy's",
        "submitted/dee/other_assignment/x.ipynb": RIGHT,
    }
    run = grade(write(course, files), out=tmp_path / "out")
    assert run.totals == {"ada": 100, "bob": 85, "cy": None}
    assert exported(course) == {"ada": 100, "bob": 85}

    with gradebook(course) as book:
        book.find_grade("backward_step", "smoothing_en", "smoothing", "bob").manual_score = 5
        book.db.commit()
    overrides = (
        write(tmp_path, {"o.csv": "student,item,points\nada,deduction,10\nbob,terms,8"}) / "o.csv"
    )
    run = grade("--overrides", overrides, out=tmp_path / "out")
    assert "manual scores" in run.said
    assert exported(course) == {"ada": 90, "bob": 88} == {k: v for k, v in run.totals.items() if v}
    with gradebook(course) as book:
        assert book.find_grade("backward_step", "smoothing_en", "smoothing", "bob").auto_score == 0
    other = write(tmp_path, {"p.csv": "student,item,points\nbob,backward_step,7"}) / "p.csv"
    row = grade("--overrides", other, out=tmp_path / "out").rows["bob"]
    assert (row["total"], row["status"], "by hand" in row["note"]) == ("88", "review", True)

    nbgrader(course, "generate_feedback", "smoothing")
    page = (course / "feedback/bob/smoothing/smoothing_en.html").read_text("utf-8")
    assert "88.0 / 100.0" in page
    assert "plays no part" in page
    exchange = write(tmp_path, {"exchange/": b""}) / "exchange"
    nbgrader(course, "release_feedback", "smoothing", "--course=hmm", f"--Exchange.root={exchange}")
    for secret, phrase in [("ada's", "/ 100.0"), ("cy's", "The file is empty")]:
        name = notebook_hash(secret=secret, notebook_id="smoothing_en")
        assert phrase in (exchange / f"hmm/feedback/{name}.html").read_text("utf-8")
    (course / "submitted/bob/smoothing/timestamp.txt").unlink()  # formgrader needs none or a date
    formgrader = NbGraderAPI(CourseDirectory(root=str(course)))
    assert formgrader.get_autograded_students("smoothing") == {"ada", "bob"}


@pytest.mark.parametrize(
    ("name", "files", "cause"),
    [
        ("HMM [26]", {}, "misreads [26]"),
        ("course", {"course/gradebook.db": "junk" * 99}, "not a database"),
    ],
)
def test_failed_release_names_the_cause_and_leaves_nothing(tmp_path, name, files, cause):
    before = sorted(write(tmp_path, files).rglob("*"))
    done = cli("release", tmp_path / name, "--for=nbgrader")
    assert (done.returncode, sorted(tmp_path.rglob("*"))) == (2, before)
    assert cause in done.stderr.split("Error: nbgrader")[1]
