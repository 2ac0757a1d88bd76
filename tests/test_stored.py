"""What users stored with a release opens whole. The files under stored/ must never be edited."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
from classroom import Run, grade, write
from test_nbgrader import NOTEBOOK, exported, nbgrader

from grader.course.store import read_record

STORED = Path(__file__).parent / "stored" / "format1"


def lost(old, new, place="$"):
    """The places where `new` lacks or changes something in `old`. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [p for key in old for p in lost(old[key], new.get(key, ...), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [p for n in range(len(old)) for p in lost(old[n], new[n], f"{place}[{n}]")]
    return [] if old == new else [place]


def test_new_fields_are_allowed_and_lost_ones_are_not():
    assert lost({"a": [{"b": None}]}, {"a": [{"b": None, "c": 1}], "d": 2}) == []
    assert lost({"a": [{"b": None}], "c": [1]}, {"a": [{}], "c": []}) == ["$.a[0].b", "$.c"]


@pytest.mark.parametrize("name", ["results.json", "moodle_results"])
def test_results_open_whole(tmp_path, name):
    if name == "results.json":
        shutil.copy(STORED / name, tmp_path)
    else:
        shutil.copytree(STORED / name, tmp_path, dirs_exist_ok=True)
    stored = json.loads((tmp_path / "results.json").read_bytes())
    for _ in range(2):
        assert "Totals changed since the last run: none." in grade(out=tmp_path).said
        assert lost(stored, json.loads((tmp_path / "results.json").read_bytes())) == []


def test_hand_out_rubric_and_overrides_give_the_same_results(tmp_path):
    stored = json.loads(
        shutil.copy(STORED / "results.json", tmp_path / "results.json").read_bytes()
    )
    for overrides in [[], ["--overrides", STORED / "overrides.csv"]]:
        options = ["--rubric", STORED / "rubric.yaml", *overrides]
        run = grade(STORED / "ada.ipynb", *options, out=tmp_path)
        assert run.totals == {"ada": 82.5}
        assert "Totals changed since the last run: none." in run.said
        assert lost(stored, json.loads((tmp_path / "results.json").read_bytes())) == []


@pytest.mark.slow
def test_nbgrader_course_scores_as_it_did(tmp_path):
    course = shutil.copytree(STORED / "course", tmp_path / "course")
    released = (course / "release" / NOTEBOOK).read_bytes()
    notebooks = {"ada": (STORED / "ada.ipynb").read_bytes(), "blank": released}
    write(course, {f"submitted/{name}/{NOTEBOOK}": data for name, data in notebooks.items()})
    nbgrader(course, "generate_assignment", "smoothing", "--force")
    assert (course / "release" / NOTEBOOK).read_bytes() == released
    nbgrader(course, "autograde", "smoothing")
    assert exported(course) == {"ada": 85, "blank": 0}
    run = grade(course, "--rubric", STORED / "rubric.yaml", out=tmp_path / "out")
    assert run.totals == exported(course) == {"ada": 85, "blank": 0}


def test_record_opens_whole(tmp_path):
    stored = STORED.with_name("format2")
    shutil.copy(stored / "record.json", tmp_path)
    record = json.loads((stored / "record.json").read_bytes())
    assert lost(record, json.loads(msgspec.json.encode(read_record(tmp_path)))) == []
    run = grade("--overrides", stored / "overrides.csv", out=tmp_path)
    assert (run.totals, "New overrides: 0" in run.said) == (Run(stored, "").totals, True)


def test_hand_out_with_drawn_questions_keeps_its_key(tmp_path):
    row = grade(STORED.with_name("format2") / "bob.ipynb", out=tmp_path).rows["bob"]
    assert (row["total"], row["status"]) == ("100", "ok")


def test_results_with_a_lab_of_ones_own_open_whole(tmp_path):
    out = shutil.copytree(STORED.with_name("format2") / "own_lab_results", tmp_path / "out")
    stored = json.loads((out / "results.json").read_bytes())
    export = shutil.copy(out / "decisions.csv", tmp_path)
    assert grade(out=out).totals == {"ada": 9, "bob": 6}
    assert lost(stored, json.loads((out / "results.json").read_bytes())) == []
    assert not (out / "kept").exists()
    assert "New overrides: 0" in grade("--overrides", export, out=out).said


@pytest.mark.slow
def test_nbgrader_course_with_its_own_lab_scores_as_it_did(tmp_path):
    course = shutil.copytree(STORED.with_name("format2") / "course", tmp_path / "course")
    for student, folder in {"solved": "source", "blank": "release"}.items():
        shutil.copytree(course / folder, course / "submitted" / student)
    nbgrader(course, "autograde", "averages")
    assert exported(course) == {"solved": 10, "blank": 0}
    run = grade(course, "--lab", course / "labs/averages", out=tmp_path / "out")
    assert run.totals == {"solved": 10, "blank": 0}
