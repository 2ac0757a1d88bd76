"""From each platform's download to what it takes back, on invented classes."""

import csv
import io
import zipfile

import nbformat
import pytest
from classroom import (
    BLANK,
    LAB,
    RIGHT,
    TRANSPOSED,
    grade,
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
    files = dict(zip([f"{p}my_lab.ipynb" for p in prefixes], [RIGHT, TRANSPOSED, b""], strict=True))
    files[f"Ada Example_4712_assignsubmission_onlinetext{joint}onlinetext.html"] = b"<p>Hi</p>"
    run = download(tmp_path, files, worksheet, as_zip)
    assert run.totals == {"4711": 100, "4712": 85, "4713": None, "4714": None}
    assert (run.rows["4711"]["name"], run.rows["4714"]["status"]) == ("Jörg Müller-Weiß", "missing")
    assert "Late" in run.rows["4712"]["note"]
    assert not run.rows["4711"]["note"]

    expected = lines(worksheet.encode())
    expected[1][3], expected[2][3] = "10", "8.5"
    assert lines((run.out / "upload/moodle_worksheet.csv").read_bytes()) == expected
    pages = {
        f"{p}feedback.html": run.page(s) for p, s in zip(prefixes, ["4711", "4712"], strict=False)
    }
    assert members(run, "moodle_feedback.zip") == pages
    assert "Found: Moodle download" in run.said
    assert "scaled from 100 to the worksheet's maximum of 10" in run.said
    assert run.said.splitlines()[-1].index("moodle_worksheet") < run.said.splitlines()[-1].index(
        "moodle_feedback"
    )


def test_moodle_groups(tmp_path):
    worksheet = 'Identifier,Group,Grade,"Maximum grade","Last modified (grade)"\n' + "".join(
        f"Participant {n},{group},,6.667,-\n".replace("6.667", "6.66")
        for n, group in [(1, "Team_A"), (2, "Team_A"), (3, "Default group"), (7, "Team B")]
    )
    files = {
        "Team A_7_assignsubmission_file/a.ipynb": RIGHT,
        "Default group_assignsubmission_file/a.ipynb": BLANK,
    }
    run = download(tmp_path, files, worksheet)
    filled = lines((run.out / "upload/moodle_worksheet.csv").read_bytes())
    assert [row[2] for row in filled[1:]] == ["6.66", "6.66", "0", ""]
    assert sorted(row["status"] for row in run.rows.values()) == ["missing", "ok", "ok"]


def test_moodle_scale_is_refused(tmp_path):
    files = {"A_4711_assignsubmission_file/a.ipynb": RIGHT}
    assert "not a scale" in download(tmp_path, files, ENGLISH.replace("10.00", ""), code=2).said


@pytest.mark.parametrize("as_zip", [True, False])
def test_ilias(tmp_path, as_zip):
    top = "Blatt_1_HMM_2026/Abgaben"
    files = {
        f"{top}/Mueller-Weiss_Joerg_j_mw_815/lab.ipynb": RIGHT,
        f"{top}/Team 12/Example_Ada_ada_816/Verspaetete Abgabe - lab.ipynb": TRANSPOSED,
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
        for folder in ["Mueller-Weiss_Joerg_j_mw_815", "Example_Ada_ada_816", "Example_Bob_bob_817"]
    }


CANVAS = {
    "müllerweißjörg_LATE_815_90210_lab.ipynb": RIGHT,
    "exampleada_816_90211_my_2_link-1.ipynb": TRANSPOSED,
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
    ada = "exampleada_816_90211_my_2_feedback-link-1.ipynb"
    assert set(feedback) == {"müllerweißjörg_LATE_815_90210_lab.ipynb", ada}
    nbformat.validate(notebook := nbformat.reads(feedback[ada], 4))
    assert "A is transposed" in notebook.cells[0].source


def test_canvas_anonymous(tmp_path):
    run = download(
        tmp_path, {"LATE_anon_x7Kq2_90210_lab.ipynb": RIGHT, "anon_12345_90211_lab.ipynb": BLANK}
    )
    assert run.totals == {"x7Kq2": 100, "12345": 0}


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
    files = {"d/A_1_assignsubmission_file/a.ipynb": RIGHT, "d/mailed.ipynb": TRANSPOSED}
    assert download(tmp_path, files).totals == {"1": 100, "mailed": 85}


def test_a_new_platform_is_one_class_in_a_list(tmp_path, monkeypatch):
    class Campus(Platform):
        def identify(self, file):
            return Submission(file.name[1:3]) if file.name.startswith("@") else None

    monkeypatch.setattr(find, "PLATFORMS", [*find.PLATFORMS, Campus])
    platform, [submission] = find.find_class(LAB, [write(tmp_path, {"@42-lab.ipynb": RIGHT})])
    assert (type(platform), submission.student) == (Campus, "42")
