"""From each platform's download to what it takes back, on invented classes."""

import csv
import io
import os
import zipfile

import nbformat
import pytest
from classroom import (
    BLANK,
    FLAWED,
    LAB,
    RIGHT,
    grade,
    grade_files,
    write,
    zipped,
)

from grader.intake.students import Submission
from grader.platforms import find
from grader.platforms.base import Platform

ENGLISH = (
    '\ufeffIdentifier,"Full name",Status,Grade,"Maximum grade",'
    '"Grade can be changed","Last modified (grade)","Feedback comments"\n'
    '"Participant 4711","Jörg Müller-Weiß","Submitted for grading",,10.00,Yes,-,<p>Good</p>\n'
    '"Participant 4712","Ada Example","Submitted for grading - 2 hours late",'
    '3.00,10.00,Yes,"Wednesday, 1 July 2026, 2:05 PM",\n'
    '"Participant 4713","Cy Example","Submitted for grading",2.00,10.00,Yes,-,\n'
    '"Participant 4714","Dee Example","No submission",,10.00,Yes,-,\n'
)
GERMAN = (
    '\ufeffID,"Vollständiger Name",Status,Bewertung,Bestwertung,'
    '"Bewertung kann geändert werden","Zuletzt geändert (Bewertung)","Feedback als Kommentar"\n'
    'Teilnehmer/in4711,"Jörg Müller-Weiß","Zur Bewertung abgegeben",,"10,00",Ja,-,<p>Gut</p>\n'
    'Teilnehmer/in4712,"Ada Example",'
    '"Zur Bewertung abgegeben - 2 Stunden zu spät","3,00","10,00",Ja,-,\n'
    'Teilnehmer/in4713,"Cy Example","Zur Bewertung abgegeben",2.00,"10,00",Ja,-,\n'
    'Teilnehmer/in4714,"Dee Example","Keine Abgabe",,"10,00",Ja,-,\n'
)


def lines(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))


def download(folder, files, roster=None, as_zip=True, **options):
    path = write(folder / "in", {"d.zip": zipped(files)} if as_zip else files)
    args = ["--roster", write(folder, {"r.csv": roster}) / "r.csv"] if roster else []
    return grade(path / "d.zip" if as_zip else path, *args, out=folder / "out", **options)


def members(run, name):
    with zipfile.ZipFile(run.out / "upload" / name) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize(
    ("joint", "worksheet", "as_zip"),
    [("/", ENGLISH, True), ("_/", GERMAN, False), ("_", GERMAN, True)],
    ids=["current", "before_4.1", "flat"],
)
def test_moodle(tmp_path, joint, worksheet, as_zip):
    prefixes = [
        f"{who}_assignsubmission_file{joint}"
        for who in ["Jörg Müller-Weiß_4711", "Ada Example_4712", "Cy Example_4713"]
    ]
    files = dict(zip([f"{p}my_lab.ipynb" for p in prefixes], [RIGHT, FLAWED, b""], strict=True))
    files[f"Ada Example_4712_assignsubmission_onlinetext{joint}onlinetext.html"] = b"<p>Hi</p>"
    run = download(tmp_path, files, worksheet, as_zip)
    assert run.totals == {"4711": 100, "4712": 85, "4713": None, "4714": None}
    assert (run.rows["4711"]["name"], run.rows["4714"]["status"]) == ("Jörg Müller-Weiß", "missing")
    assert "Late" in run.rows["4712"]["note"]
    assert not run.rows["4711"]["note"]

    given = lines(worksheet.encode())
    assert lines((run.out / "upload/moodle_worksheet.csv").read_bytes()) == [
        [row[0], grade, row[6]]
        for row, grade in zip(given, [given[0][3], "10", "8.5"], strict=False)
    ]
    assert "overwrites another grade in Moodle for: Ada Example (4712)." in run.said
    assert 'and tick "Allow updating records' in run.said
    students = ["4711", "4712", "4713"]
    pages = {f"{p}feedback.html": run.page(s) for p, s in zip(prefixes, students, strict=True)}
    assert members(run, "moodle_feedback.zip") == pages
    assert "Found: Moodle download" in run.said
    assert "scaled from 100 to the worksheet's maximum of 10" in run.said
    assert run.said.splitlines()[-1].index("moodle_worksheet") < run.said.splitlines()[-1].index(
        "moodle_feedback"
    )


def group_download(folder, groups, files):
    """Participant n is in the nth of `groups`. Returns the run, and each participant's grade."""
    worksheet = 'Identifier,"Full name",Group,Grade,"Maximum grade","Last modified (grade)"\n'
    for n, group in enumerate(groups, 1):
        worksheet += f'Participant {n},Person No{n},"{group}",,100,-\n'
    files = {f"{name}_assignsubmission_file/a.ipynb": data for name, data in files.items()}
    run = download(folder, files, worksheet)
    filled = run.out / "upload/moodle_worksheet.csv"
    rows = lines(filled.read_bytes())[1:] if filled.exists() else []
    return run, {int(row[0].split()[1]): float(row[1]) for row in rows}


def test_moodle_groups_match_exactly_as_moodle_cleans_their_names(tmp_path):
    groups = ["Gruppe 1.11", "Gruppe 11.1", "Team 1-2", "Team 12", "Tom & Jerry", "Übung_A"]
    groups += ["Di 10:15/Raum 2", "Gruppe 1.11", "gruppe 1.11"]
    files = {
        "Gruppe 1.11_2": RIGHT,
        "Gruppe 11.1_1": FLAWED,
        "Team 1-2_4": RIGHT,
        "Tom amp; Jerry_9": FLAWED,
        "Übung A_20": RIGHT,
        "Di 1015Raum 2_21": FLAWED,
    }
    run, grades = group_download(tmp_path, groups, files)
    assert grades == {1: 100, 2: 85, 3: 100, 5: 85, 6: 100, 7: 85, 8: 100}
    assert sorted(row["status"] for row in run.rows.values()) == ["missing"] * 2 + ["ok"] * 6


@pytest.mark.parametrize(
    ("groups", "names", "note"),
    [
        (["A_1", "A 1"], ["A 1_7"], "several groups this folder name (A 1, A_1)"),
        (["A", "A"], ["A_7", "A_8"], "several groups this folder name"),
        (["Default group"] * 2, ["Default group"], "default group is no team"),
        (["A", "A"], ["Renamed 1_1"], "Matches nobody"),
    ],
)
def test_moodle_group_that_is_in_doubt_gets_no_grade(tmp_path, groups, names, note):
    run, grades = group_download(tmp_path, groups, dict.fromkeys(names, RIGHT))
    scored = [row for row in run.rows.values() if row["total"]]
    assert [(row["status"], note in row["note"]) for row in scored] == [("review", True)] * len(
        names
    )
    assert (grades, "moodle_worksheet" in run.said) == ({}, False)


def test_moodle_names_those_with_no_points_and_stays_within_the_maximum(tmp_path):
    files = {"Ada Example_4712_assignsubmission_file/a.ipynb": RIGHT}
    files["Cy Example_4713_assignsubmission_file/a.ipynb"] = BLANK
    run = download(tmp_path, files, ENGLISH.replace("10.00", "6.6666"))
    filled = lines((run.out / "upload/moodle_worksheet.csv").read_bytes())
    assert [row[1] for row in filled[1:]] == ["6.66", "0"]
    assert "skip a grade of 0, so check: Cy Example (4713)." in run.said


def test_moodle_scale_is_refused(tmp_path):
    files = {"A_4711_assignsubmission_file/a.ipynb": RIGHT}
    assert "not a scale" in download(tmp_path, files, ENGLISH.replace("10.00", ""), code=2).said


@pytest.mark.parametrize("as_zip", [True, False])
def test_ilias(tmp_path, as_zip):
    top = "Blatt_1_HMM_2026/Abgaben"
    files = {
        f"{top}/Mueller-Weiss_Joerg_j_mw_815/lab.ipynb": RIGHT,
        f"{top}/Team 12/Example_Ada_ada_816/Verspaetete Abgabe - lab.ipynb": FLAWED,
        f"{top}/Team 12/Example_Bob_bob_817/": b"",
        f"{top}/Example_Cy_cy_818/": b"",
        "Blatt_1_HMM_2026/Blatt 1.xlsx": b"PK",
    }
    run = download(
        tmp_path, files, "Login;Name\nj_mw;Jörg Müller-Weiß\nada;A\nbob;B\ncy;C\n", as_zip
    )
    assert run.totals == {"815": 100, "816": 85, "817": 85, "818": None}
    assert run.rows["815"]["name"] == "Jörg Müller-Weiß"
    assert ["late" in row["note"] for row in run.rows.values()] == [False, True, True, False]
    assert members(run, "ilias_feedback.zip") == {
        f"multi_feedback_smoothing_0/{folder}/feedback.html": run.page(folder[-3:])
        for folder in [
            "Mueller-Weiss_Joerg_j_mw_815",
            "Example_Ada_ada_816",
            "Example_Bob_bob_817",
            "Example_Cy_cy_818",
        ]
    }


CANVAS = {
    "müllerweißjörg_LATE_815_90210_lab.ipynb": RIGHT,
    "exampleada_816_90211_my_2_link-1.ipynb": FLAWED,
    "exampleada_816_90212_notes.pdf": b"%PDF",
    "examplecy_817_90213_lab.ipynb": b"",
}
GRADEBOOK = (
    "\ufeffStudent;ID;SIS User ID;Section;Quiz (7);Smoothing lab (123);Current Score\n"
    ";;;;;Manual Posting;\n    Points Possible;;;;5,00;20,00;(read only)\n"
    "Müller-Weiß, Jörg;815;s0815;A;4,00;;80\nExample, Ada;816;s0816;A;;1,00;\n"
    "Example, Cy;817;;A;;3,00;\nExample, Dee;818;;B;;;\n"
)


def test_canvas(tmp_path):
    run = download(tmp_path, CANVAS, GRADEBOOK)
    assert run.totals == {"815": 100, "816": 85, "817": None, "818": None}
    assert "late" in run.rows["815"]["note"]
    assert lines((run.out / "upload/canvas_gradebook.csv").read_bytes()) == [
        ["Student", "ID", "SIS User ID", "Section", "Smoothing lab (123)"],
        ["Müller-Weiß, Jörg", "815", "s0815", "A", "20"],
        ["Example, Ada", "816", "s0816", "A", "17"],
    ]
    feedback = members(run, "canvas_feedback.zip")
    cy = "examplecy_817_90213_lab.ipynb"
    ada = "exampleada_816_90211_my_2_feedback-link-1.ipynb"
    assert set(feedback) == {"müllerweißjörg_LATE_815_90210_lab.ipynb", ada, cy}
    assert "The file is empty" in feedback[cy]
    nbformat.validate(notebook := nbformat.reads(feedback[ada], 4))
    assert "plays no part" in notebook.cells[0].source


@pytest.mark.parametrize("has_column", [True, False])
@pytest.mark.parametrize("platform", ["ilias", "canvas"])
def test_team_members_who_did_not_upload_are_not_missing(tmp_path, platform, has_column):
    if platform == "ilias":
        names = [
            "B/Abgaben/Team 7/Example_Ada_ada_815/a.ipynb",
            "B/Abgaben/Team 8/Ex_Cy_cy_817/a.ipynb",
        ]
        header = "Name,ID,Section"
    else:
        names, header = (
            ["team_1_815_90210_lab.ipynb", "owls_817_90211_lab.ipynb"],
            "Student,ID,Section",
        )
    people = ["Ada Example,815,A", "Bob Example,816,A", "Cy Example,817,A", "Dee Example,818,A"]
    rows = [f"{header},Lab (1)", *(f"{person}," for person in people)]
    if has_column:
        rows = [f"{row},{team}" for row, team in zip(rows, ["Team", *"xxyz"], strict=True)]
    run = download(tmp_path, dict(zip(names, [RIGHT, FLAWED], strict=True)), "\n".join(rows))
    table = [(run.totals[key], run.rows[key]["status"]) for key in ["815", "816", "817", "818"]]
    if has_column:
        assert table == [(100, "ok"), (100, "ok"), (85, "ok"), (None, "missing")]
    else:
        assert table == [(100, "ok"), (None, "review"), (85, "ok"), (None, "review")]
        assert "column `team`" in run.rows["816"]["note"]
    assert "Multi-Feedback" not in run.said
    if platform == "canvas":
        filled = lines((run.out / "upload/canvas_gradebook.csv").read_bytes())
        assert [row[1] for row in filled[1:]] == ["815", *["816"] * has_column, "817"]


@pytest.mark.parametrize("roster", [None, GRADEBOOK], ids=["alone", "with_gradebook"])
def test_canvas_anonymous(tmp_path, roster):
    files = {"LATE_anon_x7Kq2_90210_lab.ipynb": RIGHT, "anon_816_90211_lab.ipynb": FLAWED}
    run = download(tmp_path, files, roster)
    assert run.totals == {"x7Kq2": 100, "816": 85}
    assert os.listdir(run.out / "upload") == ["canvas_feedback.zip"]
    assert ("anonymous" in run.said, "Import" in run.said) == (True, False)


def test_platform_can_be_named(tmp_path):
    files = {"gruppe_1_4711_ada.ipynb": RIGHT, "gruppe_2_4713_cy.ipynb": FLAWED}
    assert grade_files(tmp_path, files, "--platform", "canvas").totals == {"1": 100, "2": 85}
    run = grade_files(tmp_path / "plain", CANVAS, "--platform", "plain")
    assert "examplecy_817_90213_lab" in run.rows
    assert "check --platform" in grade_files(tmp_path, {}, "--platform", "moodle", code=2).said


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        (GRADEBOOK.replace("Smoothing lab", "Lab"), "Quiz (7), Lab (123)"),
        (ENGLISH, "another platform (Moodle"),
        (GRADEBOOK.replace("Points Possible", "Maximum"), "row 3"),
    ],
    ids=["which_column", "other_platform", "unlabelled_maximum"],
)
def test_table_that_does_not_fit_is_refused(tmp_path, roster, message):
    assert message in download(tmp_path, CANVAS, roster, code=2).said


def test_stray_file_in_a_download_gets_a_row(tmp_path):
    files = {"d/A_1_assignsubmission_file/a.ipynb": RIGHT, "d/mailed.ipynb": FLAWED}
    run = download(tmp_path, files)
    assert (run.totals, run.rows["mailed"]["status"]) == ({"1": 100, "mailed": 85}, "review")


def test_a_new_platform_is_one_class_in_a_list(tmp_path, monkeypatch):
    class Campus(Platform):
        def identify(self, file):
            return Submission(student=file.name[1:3]) if file.name.startswith("@") else None

    monkeypatch.setattr(find, "PLATFORMS", [*find.PLATFORMS, Campus])
    found = find.find_class(LAB, [write(tmp_path, {"@42-lab.ipynb": RIGHT})])
    assert (type(found.platform), found.submissions[0].student) == (Campus, "42")
