"""Rosters and overrides, as people save them."""

import io

import openpyxl
import pytest
from classroom import FLAWED, LAB, RIGHT, grade_files, write, zipped

from grader.common.errors import Refusal
from grader.course.decisions import merge
from grader.course.overrides import Students, read_overrides
from grader.course.store import now

HEADER = "student,item,points,comment\n"
CLEAN = HEADER + 'Jörg,backward,7.5,"schön, fast"\n0815,deduction,10,\n'
GERMAN = "Student;Aufgabe;Punkte;Kommentar\r\nJörg;backward;7,5;schön, fast\r\n0815;Abzug;-10;\r\n"
CLASS = {"ada.ipynb": RIGHT, "bob.ipynb": FLAWED, "cy.ipynb": b""}


def workbook(*rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["notes"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(data)
    return data.getvalue()


def read(folder, data, name="o.csv"):
    path = write(folder, {name: data}) / name
    lines = read_overrides([path], Students([], ["Jörg", "0815", "Ada", "ada"]), LAB.rubric, now())
    return [line.decision.row for line in merge([], [path], lines, LAB.rubric).new]


SAVED = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "excel.csv": GERMAN.encode("cp1252"),
    "unicode.txt": GERMAN.replace(";", "\t").encode("utf-16"),
    "mac.csv": CLEAN.replace("\n", "\r").replace("ö", "o\u0308"),
    "titled.csv": "sep=;\nBlatt 3, Korrekturen;;;\n;;;\n" + GERMAN.replace("\r\n", "\r\n;;;\r\n"),
    "pandas.csv": CLEAN.replace("0815", "815.0").replace("7.5", "7.5E+00"),
    "typed.csv": (
        ' Item , STUDENT,Points , comment\n\nBackward , jörg, 7.5, "schön, fast"\ntotal,815,-10\n'
    ),
    "book.xlsx": workbook(
        ["Title"],
        [],
        [None, *HEADER.split(",")],
        [None, "Jörg", "backward", 7.5, "schön, fast"],
        [None, 815, "late", 10],
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_same_result_however_it_was_saved(tmp_path, name):
    expected = [
        ("Jörg", "backward", "7.5", "schön, fast"),
        ("0815", "deduction", "10", ""),
    ]
    assert read(tmp_path, SAVED[name], name) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("\nzoe,terms,1,", "row 3: unknown student 'zoe'"),
        ("ADA,terms,1,", "row 2: unknown student"),
        ("ada,words,1,", "row 2: unknown item 'words'"),
        ("ada,terms,10.5,", "row 2: 10.5 points is out of range"),
        ("ada,terms,-1,", "out of range"),
        ("ada,deduction,101,", "out of range"),
        ("ada,terms,nan,", "not a number"),
        ("ada,terms,,", "not a number"),
        ("ada,terms,1.000,", "could be thousands"),
        ("ada,terms,7,5", "decimal comma"),
        ("ada,terms,7,5,good", "more cells than the header"),
        ("ada,total,80,", "the total cannot be set"),
        ("ada,total,0,", "the total cannot be set"),
        ("ada,terms,1,\nada,terms,2,", "row 3: an earlier row"),
        ('ada,terms,1,"oops\nAda,terms,2,', "row 2: a quotation mark"),
    ],
)
def test_bad_row_is_named(tmp_path, rows, message):
    with pytest.raises(Refusal, match=message):
        read(tmp_path, HEADER + rows)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("o.csv", "ada,terms,1,\n", "needs the columns"),
        ("o.csv", "student,item,points,points\n", "twice"),
        ("o.xlsx", "not a workbook", "cannot be read"),
    ],
)
def test_bad_table_is_refused(tmp_path, name, data, message):
    with pytest.raises(Refusal, match=message):
        read(tmp_path, data, name)


def open_document(kind):
    """An .ods that gives ada 0.5 for an item, as a `float` or as a `percentage`."""

    def row(*texts, last=""):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, texts))}{last}</table:table-row>"

    half = f'<table:table-cell office:value-type="{kind}" office:value="0.5"/>'
    rows = row("student", "item", "points") + row("ada", "terms", last=half)
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="a">{rows}</table:table>',
        }
    )


def test_percentage_in_an_ods_never_passes_for_points(tmp_path):
    assert read(tmp_path, open_document("float"), "o.ods") == [("ada", "terms", "0.5", "")]
    with pytest.raises(Refusal, match="a percentage"):
        read(tmp_path, open_document("percentage"), "o.ods")


def test_overrides_win_show_and_survive(tmp_path):
    rows = (
        "bob,backward_step,7.5,<b>near</b>\nada,deduction,20,two days late\ncy,terms,4,on paper\n"
    )
    path = write(tmp_path, {"o.csv": HEADER + rows}) / "o.csv"
    run = grade_files(tmp_path, CLASS, "--overrides", path)
    assert run.totals == {"ada": 80, "bob": 92.5, "cy": 4}
    assert run.rows["cy"]["status"] == "review"
    first = [run.results[student]["items"][0] for student in ["ada", "bob", "cy"]]
    assert [(item["automatic"], item["points"]) for item in first] == [
        (15, 15),
        (0, 7.5),
        (None, 0),
    ]
    assert "&lt;b&gt;near" in run.page("bob")
    assert "two days late" in run.page("ada")

    run = grade_files(tmp_path, {})
    assert run.totals == {"ada": 80, "bob": 92.5, "cy": 4}
    assert "Overrides kept from the last run: 3" in run.said

    path.write_text(HEADER + "cy,terms,4,on paper")
    run = grade_files(tmp_path, {}, "--overrides", path)
    assert run.totals == {"ada": 100, "bob": 85, "cy": 4}
    assert "Dropped an earlier override" in run.said
    assert "two days late" in run.said


def test_bad_overrides_stop_the_run_before_grading(tmp_path):
    path = write(tmp_path, {"o.csv": HEADER + "zoe,terms,1,"}) / "o.csv"
    run = grade_files(tmp_path, CLASS, "--overrides", path, code=2)
    assert "Found" not in run.said
    assert not run.out.exists()


def test_roster_shows_who_is_missing_and_who_is_unknown(tmp_path):
    roster = "Kurs 1\nBenutzername;Vorname;Nachname\nADA;Ada;Müller\ndee;Dee;Weiß\ncy;;\n".encode(
        "cp1252"
    )
    files = CLASS | {"roster.csv": roster}
    run = grade_files(tmp_path, files, "--roster", tmp_path / "in/roster.csv")
    table = {k: (row["status"], row["total"], row["name"]) for k, row in run.rows.items()}
    assert table == {
        "ada": ("ok", "100", "Ada Müller"),
        "bob": ("review", "85", ""),
        "cy": ("unreadable", "", ""),
        "dee": ("missing", "", "Dee Weiß"),
    }
    sheet = openpyxl.load_workbook(run.out / "grades.xlsx").active
    assert [cell.value for cell in sheet["J"]] == ["total", 100, 85, None, None]
