"""The results folder as the course's record: batches add up, decisions last, rules apply."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import openpyxl
import pytest
from classroom import (
    BLANK,
    COMMAND,
    FLAWED,
    RIGHT,
    cli,
    copy_of_lab,
    grade,
    grade_files,
    invented,
    replace_in,
    rubric_with,
    snapshot,
    write,
    zipped,
)
from test_accounting import table
from test_platforms import CANVAS, lines, members
from test_stored import STORED

pytestmark = pytest.mark.slow
RULES = """course:
  late: {percent_a_day: 10, at_most: 50}
  pass_mark: 50
  grades: {"1,0": 95, "2,0": 80, "4,0": 50, "5,0": 0}
limits:"""
OTHER_MISTAKE = invented("en", ["backward/starts_at_pi"])
NAMES = {"7101": "Ada Ex", "7102": "Bob Ex", "7103": "Cy Ex", "7104": "Dee Ex", "7109": "Ivy Ex"}


def overrides(folder, name, *rows):
    text = "\n".join(["student,item,points,comment", *rows])
    return "--overrides", write(folder, {name: text}) / name


def moodle(folder, name, work, late=()):
    """A download with its worksheet. `late` says by how much for each student."""
    files = {f"{NAMES[k]}_{k}_assignsubmission_file/a.ipynb": v for k, v in work.items()}
    sheet = 'Identifier,"Full name",Matrikelnummer,Status,Grade,"Maximum grade",'
    sheet += '"Last modified (submission)","Last modified (grade)"\n'
    for key, person in NAMES.items():
        status = "Submitted for grading" if key in work else "No submission"
        status += f" - {late[key]} late" if key in late else ""
        time = f"day {len(work[key])}" if key in work else "-"
        sheet += f"Participant {key},{person},00{key[::-1]},{status},,100,{time},-\n"
    write(folder, {f"{name}.zip": zipped(files), f"{name}.csv": sheet})
    return folder / f"{name}.zip", "--roster", folder / f"{name}.csv"


def uploaded(run, name="moodle_worksheet.csv"):
    rows = lines((run.out / "upload" / name).read_bytes())[1:]
    return {row[0].split()[1]: float(row[1]) for row in rows}


def test_a_whole_term(tmp_path):
    out, rubric = tmp_path / "results", rubric_with(tmp_path, ("limits:", RULES))
    work = {"7101": RIGHT, "7102": FLAWED, "7109": b""}
    first = moodle(tmp_path, "first", work)
    run = grade(*first, "--rubric", rubric, out=out)
    assert uploaded(run) == {"7101": 100, "7102": 85}
    assert [(row["passed"], row["grade"]) for row in run.rows.values()][:3] == [
        ("yes", "1,0"),
        ("yes", "2,0"),
        ("", ""),
    ]
    cells = list(openpyxl.load_workbook(out / "grades.xlsx").active.values)
    assert cells[1][cells[0].index("Matrikelnummer")] == "001017"

    tutors = overrides(tmp_path, "a.csv", "Bob Ex,backward_step,7.5,Nearly")
    tutors += overrides(tmp_path, "b.csv", "1017,bonus,2,", "7104,same_as,7101,")
    run = grade(*tutors, out=out)
    assert "To run: 0" in run.said
    assert uploaded(run) == {"7101": 100, "7102": 92.5, "7104": 100}  # no more than Moodle takes
    assert (run.totals["7101"], len(members(run, "moodle_feedback.zip"))) == (102, 4)
    assert "Nothing has changed" in grade("--uploaded", out=out).said

    work |= {"7103": FLAWED}
    run = grade(*moodle(tmp_path, "second", work, {"7103": "1 day 2 hours"}), out=out)
    assert "To run: 1" in run.said
    assert uploaded(run, "changed/moodle_worksheet.csv") == {"7103": 68}
    assert all(text in run.page("7103") for text in ["items: 85", "deducted: 17", "begun: 2"])

    run = grade(write(tmp_path, {"mail/7109.ipynb": RIGHT}) / "mail/7109.ipynb", out=out)
    assert table(run)["7109"] == (100, "review")
    assert "kept from earlier runs: 3" in run.said
    run = grade(*overrides(tmp_path, "c.csv", "7109,checked,,", "7103,excused,,Ill"), out=out)
    settled = table(run)
    assert (settled["7109"], settled["7103"]) == ((100, "ok"), (85, "ok"))
    assert table(grade(first[0], out=out)) == settled

    work |= {"7102": RIGHT}
    run = grade(*moodle(tmp_path, "third", work, {"7103": "1 day 2 hours"}), *tutors, out=out)
    assert table(run) == settled | {"7102": (100, "review")}
    assert "Set aside" in run.rows["7102"]["note"]
    run = grade(*overrides(tmp_path, "d.csv", "7102,backward_step,withdraw,"), out=out)
    assert table(run) == settled | {"7102": (100, "ok")}
    final = table(grade(*tutors, out=out))
    assert final == table(run)

    for path in tmp_path.iterdir():
        if path.is_file():
            path.unlink()
    moved = out.rename(tmp_path / "elsewhere")
    replace_in(
        rubric := rubric_with(tmp_path, ("limits:", RULES)), "cpu_seconds: 2", "cpu_seconds: 3"
    )
    run = grade("--rubric", rubric, out=moved)
    assert ("To run: 6" in run.said, table(run)) == (True, final)
    assert uploaded(run) == {"7101": 100, "7102": 100, "7103": 85, "7104": 100, "7109": 100}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    files = {"ada.ipynb": RIGHT, "bob.ipynb": FLAWED, "cy.ipynb": BLANK}
    return grade_files(tmp_path_factory.mktemp("graded"), files).out


@pytest.fixture
def out(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "out")


@pytest.mark.parametrize("data", [BLANK, b"%PDF"], ids=["blank", "unreadable"])
def test_worthless_file_displaces_no_scored_one(tmp_path, out, data):
    assert table(grade_files(tmp_path, {"bob.ipynb": data}))["bob"] == (85, "review")


def test_files_that_disagree_are_refused_with_both_rows(tmp_path, out):
    before = snapshot(out)
    both = overrides(tmp_path, "a.csv", "bob,terms,1,") + overrides(
        tmp_path, "b.csv", "bob,terms,2,"
    )
    said = grade(*both, out=out, code=2).said
    assert ("a.csv, row 2" in said, "b.csv, row 2" in said, snapshot(out)) == (True, True, before)
    grade(*both[:2], out=out)
    assert "Replaced by 2" in grade(*both[2:], out=out).said
    assert grade(*both[:2], out=out).totals["bob"] == 77


def test_decision_belongs_to_its_answer_and_points(tmp_path, out):
    grade(*overrides(tmp_path, "a.csv", "bob,backward_step,7.5,", "bob,terms,8,"), out=out)
    run = grade("--rubric", rubric_with(tmp_path, ("points: 15", "points: 20")), out=out)
    assert table(run)["bob"] == (90.5, "review")
    run = grade(*overrides(tmp_path, "b.csv", "bob,backward_step,confirm,"), out=out)
    assert (table(run)["bob"], run.totals["ada"]) == ((90.5, "ok"), 105)
    run = grade_files(tmp_path, {"bob.ipynb": RIGHT})
    assert table(run)["bob"] == (103, "review")


def test_checked_lasts_until_a_new_reason(tmp_path, out):
    checked = overrides(tmp_path, "a.csv", "cy,checked,,")
    assert table(grade(*checked, out=out))["cy"] == (0, "ok")
    assert table(grade_files(tmp_path, {"cy.ipynb": RIGHT}, *checked))["cy"] == (100, "review")


def test_kinds_of_decision(tmp_path, out):
    rows = ["bob,deduction,20%,", "bob,bonus,1.5,", "ada,deduction,-10,", "cy,not_in_course,,"]
    assert grade(*overrides(tmp_path, "a.csv", *rows), out=out).totals == {"ada": 90, "bob": 69.5}
    run = grade(*overrides(tmp_path, "a.csv", "cy,same_as,bob,"), out=out)
    assert run.totals == {"ada": 100, "bob": 85, "cy": 85}
    assert "circle" in grade(*overrides(tmp_path, "b.csv", "bob,same_as,cy,"), out=out, code=2).said


def test_late_without_a_span_or_with_a_tutors_deduction(tmp_path):
    rubric, download = rubric_with(tmp_path, ("limits:", RULES)), write(tmp_path / "in", CANVAS)
    run = grade(download, out=tmp_path / "canvas")
    assert (table(run)["815"], "Handed in late (the" in run.said) == ((100, "ok"), True)
    assert table(grade("--rubric", rubric, out=run.out))["815"] == (100, "review")

    late = {"7101": "3 secs", "7102": "9 days"}
    args = moodle(tmp_path, "d", dict.fromkeys(late, RIGHT), late)
    twice = overrides(tmp_path, "a.csv", "7101,deduction,5,")
    run = grade(*args, "--rubric", rubric, *twice, out=tmp_path / "moodle")
    assert (table(run)["7101"], table(run)["7102"]) == ((85, "review"), (50, "ok"))
    newer = moodle(tmp_path, "e", {"7102": FLAWED, "7103": RIGHT})[0]
    rows = grade(newer, out=run.out).rows
    assert [rows[key]["status"] for key in ["7102", "7103"]] == ["review"] * 2


def test_late_in_nbgrader(tmp_path):
    course, out = shutil.copytree(STORED / "course", tmp_path / "course"), tmp_path / "out"

    def hand_in(student, work, time):
        files = {"a.ipynb": work, "timestamp.txt": f"2027-05-{time}:00.000000 UTC"}
        write(course / "submitted" / student / "smoothing", files)

    hand_in("ada", RIGHT, "12 10:00")
    hand_in("bob", RIGHT, "13 12:01")
    run = grade(course, "--rubric", rubric_with(tmp_path, ("limits:", RULES)), out=out)
    assert table(run) == {"ada": (100, "ok"), "bob": (100, "ok")}
    with closing(sqlite3.connect(course / "gradebook.db")) as db, db:
        db.execute("UPDATE assignment SET duedate = '2027-05-12 12:00:00.000000'")
    hand_in("ada", FLAWED, "12 11:00")
    assert table(grade(course, out=out)) == {"ada": (85, "ok"), "bob": (80, "ok")}
    hand_in("ada", RIGHT, "12 12:00")  # she goes back to her first version
    assert table(grade(course, out=out))["ada"] == (100, "ok")


def test_lab_is_remembered(tmp_path):
    lab = copy_of_lab(tmp_path / "mine")
    replace_in(lab / "solutions/checks/test_terms.py", "chosen.term == term", "chosen.term != term")
    assert grade_files(tmp_path, {"ada.ipynb": RIGHT}, "--lab", lab).totals == {"ada": 90}
    shutil.rmtree(lab)
    run = grade_files(tmp_path, {"bob.ipynb": RIGHT})
    assert (run.totals, "To run: 1" in run.said) == ({"ada": 90, "bob": 90}, True)


def test_runs_at_the_same_time_take_turns(tmp_path, out):
    batches = [write(tmp_path / f"b{n}", {f"s{n}.ipynb": OTHER_MISTAKE}) for n in range(3)]
    commands = [[*COMMAND, "grade", each, "--out", out] for each in batches]
    running = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in running] == [0, 0, 0]
    results = json.loads((out / "results.json").read_bytes())["results"]
    assert [result["student"] for result in results] == ["ada", "bob", "cy", "s0", "s1", "s2"]


def test_input_inside_the_results_stays(tmp_path):
    assert cli("demo", "--out", tmp_path).returncode == 0
    before = snapshot(tmp_path / "submissions")
    grade(tmp_path / "submissions", out=tmp_path)
    assert snapshot(tmp_path / "submissions") == before != {}


@pytest.mark.parametrize("damage", ["cut", "delete"])
def test_damaged_record_loses_no_decision_silently(tmp_path, out, damage):
    grade(*overrides(tmp_path, "a.csv", 'bob,terms,1,"=1, so"', "ada,deduction,5%,"), out=out)
    record = out / "record.json"
    record.write_bytes(record.read_bytes()[:999]) if damage == "cut" else record.unlink()
    files, before = {"ada.ipynb": RIGHT, "bob.ipynb": FLAWED}, snapshot(out)
    assert "decisions.csv" in grade_files(tmp_path, files, code=2).said
    assert snapshot(out) == before
    run = grade(tmp_path / "in", "--overrides", out / "decisions.csv", out=tmp_path / "new")
    assert (run.totals, "=1, so" in run.page("bob")) == ({"ada": 95, "bob": 76}, True)


def test_results_of_0_1_0_take_a_new_batch(tmp_path):
    out = shutil.copytree(STORED / "moodle_results", tmp_path / "out")
    run = grade_files(tmp_path, {"Eve Example_4715_assignsubmission_file/a.ipynb": RIGHT})
    assert run.totals == {"4711": 90, "4712": 92.5, "4713": 4, "4714": None, "4715": 100}
    assert len(members(run, "moodle_feedback.zip")) == 4
    assert not (out / "kept").exists()
