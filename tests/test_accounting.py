"""Everybody is accounted for: each notebook is scored, named or counted, and rows are people."""

import json
import os
import random
import re
from collections import defaultdict

import nbformat
import pytest
from classroom import BLANK, FLAWED, LAB, RIGHT, grade, grade_files, with_cells, write, zipped

from grader.intake.hand_in import open_hand_in
from grader.platforms.find import find_class

VENV = {"venv/pyvenv.cfg": b"", "venv/bin/python": b""}
VENV |= {f"venv/lib/site-packages/x/example{n}.ipynb": b"{}" for n in range(25)}


def table(run):
    return {student: (run.totals[student], row["status"]) for student, row in run.rows.items()}


def test_each_of_several_zips_and_folders_is_one_student(tmp_path):
    files = {
        "ada.zip": zipped({"smoothing_en.ipynb": FLAWED} | VENV),
        "bob.zip": zipped({"work/smoothing_de.ipynb": RIGHT}),
        "cy/smoothing_de.ipynb": BLANK,
        "cy/mine.ipynb": RIGHT,
        "dee.ipynb": RIGHT,
        "eve/": b"",
    }
    run = grade(*write(tmp_path / "in", files).iterdir(), out=tmp_path / "out")
    assert table(run) == dict.fromkeys(["bob", "cy", "dee"], (100, "ok")) | {
        "ada": (85, "ok"),
        "eve": (None, "unreadable"),
    }
    assert "cy/smoothing_de.ipynb" in run.rows["cy"]["note"]
    assert "Notebooks ignored: 25 (in virtual environments: 25)" in run.said


def test_student_in_two_batches(tmp_path):
    write(
        tmp_path,
        {"ontime/ada.ipynb": FLAWED, "ontime/bob.ipynb": RIGHT, "late/ada.ipynb": RIGHT},
    )
    run = grade(tmp_path / "ontime", tmp_path / "late", out=tmp_path / "out")
    expected = {"ontime/ada": (85, "review"), "late/ada": (100, "review"), "bob": (100, "ok")}
    assert table(run) == expected


@pytest.mark.parametrize(
    ("names", "paths", "flagged"),
    [
        (["ada", "bob", "late/ada"], ["."], ["ada", "late"]),
        (["Ada Lovelace", "lab_lovelace_ada", "bob"], ["."], ["Ada Lovelace", "lab_lovelace_ada"]),
        (["ada/v1/lab", "ada/v2/lab", "bob/x", "cy/y"], ["ada", "bob", "cy"], ["v1", "v2"]),
        (["ada/first", "ada/hmm", "bob/x", "cy/y"], ["ada", "bob", "cy"], ["first", "hmm"]),
        (["first/ada", "second/ada"], ["first", "second"], ["first", "second"]),
        (["ada/lab", "bob/lab"], ["ada", "bob"], []),
        (["team_1_2", "team_2_1", "ada/hmm", "bob/hmm"], ["."], []),
    ],
)
def test_rows_that_may_be_one_person_say_so(tmp_path, names, paths, flagged):
    write(tmp_path, {f"{name}.ipynb": RIGHT for name in names})
    found = find_class(LAB, [tmp_path / path for path in paths])
    assert sorted(each.student for each in found.submissions if each.reasons) == flagged


def test_work_is_found_beside_blanks_and_environments(tmp_path):
    old = nbformat.convert(nbformat.reads(RIGHT.decode(), 4), 3)
    files = {
        "ada/pyvenv.cfg": b"",
        "ada/lib/x/example.ipynb": b"{}",
        "ada/labs/lab.ipynb": RIGHT,
        "bob/smoothing_de.ipynb": BLANK,
        "bob/solution.json": RIGHT,
        "cy/smoothing_de.ipynb": BLANK,
        "cy/Copy of smoothing_en": RIGHT,
        "dee.ipynb": nbformat.writes(old, 3),
        "eve.ipynb": BLANK,
        "fay.ipynb": json.dumps({"nbformat": 3, "worksheets": 7}),
    }
    assert table(grade_files(tmp_path, files)) == dict.fromkeys(
        ["ada", "bob", "cy", "dee"], (100, "ok")
    ) | {
        "eve": (0, "review"),
        "fay": (None, "unreadable"),
    }


def test_course_has_a_row_for_misplaced_work(tmp_path):
    names = [
        "ada/smoothing/a",
        "ben/lab",
        "cy/Smoothing/lab",
        "dee/smothing/a",
        "eve/other/a",
        "fay",
    ]
    files = {f"submitted/{name}.ipynb": RIGHT for name in names} | {
        "source/smoothing/a.ipynb": RIGHT
    }
    run = grade_files(tmp_path, files)
    assert run.totals == dict.fromkeys(["ada", "ben", "cy", "dee", "fay"], 100)
    assert "Notebooks ignored: 2 (outside submitted/: 1; in the assignment other: 1)" in run.said


@pytest.mark.parametrize(("gap", "total", "says"), [(0, 100, "cannot tell"), (3600, 85, "newest")])
@pytest.mark.parametrize("better", ["v1", "v2"])
def test_better_notebook_is_scored_where_time_cannot_tell(tmp_path, better, gap, total, says):
    for version in ["v1", "v2"]:
        name = f"in/ada/abgabe_{version}.ipynb"
        write(tmp_path, {name: RIGHT if version == better else FLAWED})
        os.utime(tmp_path / name, (1.8e9 + gap * (version != better),) * 2)
    run = grade_files(tmp_path, {})
    assert table(run) == {"ada": (total, "review")}
    assert says in run.rows["ada"]["note"]


def work_of(person, version=0):
    return with_cells(f"owner = {person!r}, {version}")


def one_persons_files(rng, person):
    name = rng.choice(["smoothing_en", "lab", "Abgabe", person, "hmm"])
    files = {f"{rng.choice(['', '', 'work/'])}{name}.ipynb": work_of(person)}
    extras = [
        {"smoothing_de.ipynb": BLANK},
        {f"{name} (1).ipynb": work_of(person, 1)},
        {".ipynb_checkpoints/lab-checkpoint.ipynb": BLANK},
        {"__MACOSX/._lab.ipynb": b"", "notes.pdf": b""},
        {"pyvenv.cfg": b"", "lib/x/example.ipynb": b"{}"},
        VENV,
    ]
    return files | {
        k: v for extra in rng.sample(extras, rng.randint(0, 2)) for k, v in extra.items()
    }


def layout(rng):
    """Files by name, the number of notebooks among them, and the PATHs to give."""
    files, count = {}, 0
    batches = ["ontime", "late"][: rng.randint(1, 2)]
    for batch in batches:
        for person in rng.sample(["ada", "bob", "cy", "dee", "eve"], rng.randint(2, 4)):
            own, form = one_persons_files(rng, person), rng.choice(["file", "folder", "zip"])
            if form == "file":
                names = [person, f"{person}_v2"][: rng.randint(1, 2)]
                own = {f"{name}.ipynb": work_of(person, n) for n, name in enumerate(names)}
            count += sum(name.endswith(".ipynb") for name in own)
            own = {f"{person}.zip": zipped(own)} if form == "zip" else own
            above = f"{batch}/{person}/" if form == "folder" else f"{batch}/"
            files |= {above + name: data for name, data in own.items()}
    entries = sorted({"/".join(name.split("/")[:2]) for name in files})
    return files, count, rng.choice([batches, batches, entries])


@pytest.mark.parametrize("seed", range(150))
def test_any_layout(tmp_path, seed):
    files, count, paths = layout(random.Random(seed))
    write(tmp_path, files)
    found = find_class(LAB, [tmp_path / path for path in paths])
    rows, seen = defaultdict(list), len(found.ignored)
    for submission in found.submissions:
        hand_in = open_hand_in(submission.files, LAB)
        seen += len(hand_in.notebooks) + len(hand_in.ignored)
        owners = set(re.findall(r"owner = '(\w+)'", str([n.code for n in hand_in.notebooks])))
        assert len(owners) <= 1
        for owner in owners:
            rows[owner].append(submission)
            assert owner in submission.student or submission.reasons
    assert seen == count
    assert [s.student for own in rows.values() for s in own if own[1:] and not s.reasons] == []
    assert len({submission.student for submission in found.submissions}) == len(found.submissions)
