"""nbgrader in both directions, with its real commands."""

import csv
import itertools
import json
import os
import sys

import pytest
from classroom import ITEMS, RIGHT, TRANSPOSED, cli, edited, grade, write
from nbgrader.api import Gradebook
from nbgrader.apps import NbGraderAPI
from nbgrader.coursedir import CourseDirectory

from grader.authoring.demo import invented
from grader.definition import paths
from grader.definition.editions import grade_id
from grader.definition.master import solution
from grader.definition.mistakes import known_mistakes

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


@pytest.fixture
def course(tmp_path):
    unactivated = os.environ | {"PATH": os.defpath}
    done = cli("release", tmp_path / "course", "--for=nbgrader", "--lang=en", env=unactivated)
    assert done.returncode == 0, done.stderr
    return tmp_path / "course"


def test_stock_autograde_gives_the_same_scores(course, tmp_path):
    released = (course / "release" / NOTEBOOK).read_bytes()
    nbgrader(course, "generate_assignment", "smoothing", "--force")
    assert (course / "release" / NOTEBOOK).read_bytes() == released
    notebooks = {"blank": released, "source": (course / "source" / NOTEBOOK).read_bytes()}
    for language in paths.LANGUAGES:
        notebooks[language] = (paths.SOLUTIONS / paths.notebook_name(language)).read_bytes()
    # Every known mistake, one for each item in a notebook, since each costs in its own item alone.
    by_item = [[m.id for m in known_mistakes() if m.item == item] for item in ITEMS]
    for n, mistakes in enumerate(itertools.zip_longest(*by_item)):
        notebooks[f"mistakes{n}"] = invented("en", mistakes)
    write(course, {f"submitted/{name}/{NOTEBOOK}": data for name, data in notebooks.items()})

    nbgrader(course, "autograde", "smoothing")
    with gradebook(course) as book:
        theirs = {
            name: {
                g.name: g.score for g in book.find_submission("smoothing", name).notebooks[0].grades
            }
            for name in notebooks
        }
    run = grade(course, out=tmp_path / "out")
    assert theirs == {
        name: {item: float(row[item]) for item in ITEMS} for name, row in run.rows.items()
    }
    assert [run.totals[name] for name in ["blank", "source", "de", "en"]] == [0, 100, 100, 100]

    nbgrader(course, "generate_feedback", "smoothing", "--student", "blank")
    page = (course / "feedback/blank/smoothing/smoothing_en.html").read_text("utf-8")
    assert "joint" not in page
    for cell in json.loads(notebooks["source"])["cells"]:
        if grade_id(cell) in ITEMS:
            assert "".join(cell["source"]).count("(") == 1
    assert not [
        item
        for item in ITEMS
        if json.dumps(solution(item).split("\n")[0])[1:-1] in released.decode()
    ]


def test_grade_fills_the_gradebook(course, tmp_path):
    stripped = edited(
        lambda notebook: [cell.pop("metadata") for cell in notebook["cells"]], TRANSPOSED
    )
    files = {
        f"submitted/ada/{NOTEBOOK}": RIGHT,
        "submitted/ada/smoothing/timestamp.txt": "2026-07-01 12:00:00.000000 UTC",
        "submitted/bob/smoothing/renamed.ipynb": stripped,
        "submitted/bob/smoothing/timestamp.txt": "",
        f"submitted/cy/{NOTEBOOK}": b"",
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
    assert "manual scores" in grade(course, "--overrides", overrides, out=tmp_path / "out").said
    assert exported(course) == {"ada": 90, "bob": 88}

    nbgrader(course, "generate_feedback", "smoothing")
    page = (course / "feedback/bob/smoothing/smoothing_en.html").read_text("utf-8")
    assert "88.0 / 100.0" in page
    assert "A is transposed" in page
    (course / "submitted/bob/smoothing/timestamp.txt").unlink()  # formgrader needs none or a date
    formgrader = NbGraderAPI(CourseDirectory(root=str(course)))
    assert formgrader.get_autograded_students("smoothing") == {"ada", "bob"}
