"""Whose files are whose."""

import os
import unicodedata

import pytest
from classroom import LAB, RIGHT, write, zipped

from grader.platforms.find import find_class


def found(folder, names, *paths):
    write(folder, dict.fromkeys(names, RIGHT) if isinstance(names, list) else names)
    result = find_class(LAB, [folder / path for path in paths or ["."]])
    return result.platform.name, {each.student: len(each.files) for each in result.submissions}


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["ada.ipynb", "bob/x/whatever.ipynb", "ada.pdf"], {"ada": 2, "bob": 1}),
        (["a/b/ada.ipynb", "a/b/bob.ipynb"], {"ada": 1, "bob": 1}),
        (["class/ada/lab.ipynb", "class/bob/scan.pdf"], {"ada": 1, "bob": 1}),
        (["ada/lab.ipynb", "ada/notes.pdf"], {"ada": 2}),
        (["ada/lab.ipynb", "ada/lab (1).ipynb", "ada/lab-Copy1.ipynb"], {"ada": 3}),
        (["ada/code/lab.ipynb"], {"ada": 1}),
        (["s_3_123_ada.ipynb", "s_3_765_bob.ipynb"], {"s_3_123_ada": 1, "s_3_765_bob": 1}),
        (
            ["gruppe_1_4711_ada.ipynb", "gruppe_1_4712_bob.ipynb", "gruppe_2_4713_cy.ipynb"],
            {"gruppe_1_4711_ada": 1, "gruppe_1_4712_bob": 1, "gruppe_2_4713_cy": 1},
        ),
        (
            ["tut_1_4711_ada.ipynb", "tut_2_4712_bob.ipynb"],
            {"tut_1_4711_ada": 1, "tut_2_4712_bob": 1},
        ),
        (["blatt_3_4711_ada.ipynb"], {"blatt_3_4711_ada": 1}),
        (
            ["ada_l_sheet_3/x.ipynb", "bob_m_sheet_4/x.ipynb"],
            {"ada_l_sheet_3": 1, "bob_m_sheet_4": 1},
        ),
        (
            ["lab_3_ada_4711/x.ipynb", "lab_3_bob_4712/x.ipynb"],
            {"lab_3_ada_4711": 1, "lab_3_bob_4712": 1},
        ),
        (["ada/smoothing_en.ipynb", "ada/mine.ipynb"], {"ada": 2}),
        (["ada_20260701_1405_lab.ipynb"], {"ada_20260701_1405_lab": 1}),
        (["Ada\xa0L.ipynb", "م\u200cی.ipynb"], {"Ada L": 1, "م\u200cی": 1}),
        (
            ["a.lovelace.ipynb", "a.turing.ipynb.json", "a.b/x.ipynb"],
            {"a.lovelace": 1, "a.turing": 1, "a.b": 1},
        ),
        (
            ["ada/.ipynb_checkpoints/x.ipynb", "bob.ipynb", ".DS_Store", "._bob.ipynb"],
            {"ada": 1, "bob": 1},
        ),
        (
            ["ada_2026_07_01.ipynb", "bob_2026_07_02.ipynb"],
            {"ada_2026_07_01": 1, "bob_2026_07_02": 1},
        ),
        (["ada_26_1_lab.ipynb", "bob_26_1_lab.ipynb"], {"ada_26_1_lab": 1, "bob_26_1_lab": 1}),
        (
            ["ada_l_sheet_3/x.ipynb", "bob_m_sheet_3/x.ipynb"],
            {"ada_l_sheet_3": 1, "bob_m_sheet_3": 1},
        ),
        (["hand_in_sheet_3/ada.ipynb", "hand_in_sheet_3/bob.ipynb"], {"ada": 1, "bob": 1}),
        (["ada/submitted/x/smoothing/lab.ipynb", "bob.ipynb"], {"ada": 1, "bob": 1}),
        (["ada/x_4711_assignsubmission_file/lab.ipynb", "bob.ipynb"], {"ada": 1, "bob": 1}),
        (["ada/ada_815_90210_lab.ipynb", "bob.ipynb"], {"ada": 1, "bob": 1}),
    ],
)
@pytest.mark.parametrize("as_zip", [False, True])
def test_entries_of_a_plain_class(tmp_path, names, students, as_zip):
    if as_zip:
        names = {"c.zip": zipped(dict.fromkeys(names, b"x"))}
    assert found(tmp_path, names, *["c.zip"] * as_zip) == ("plain folder", students)


@pytest.mark.parametrize(
    "names",
    [
        [". Kumar_1_assignsubmission_file/a.ipynb", "A B_2_assignsubmission_file/a.ipynb"],
        ["team_1_1_90210_a.ipynb", "team_12_2_90211_1_a.ipynb"],
        ["meiermax_1_90210_3_a.ipynb", "ada_2_90211_01_a.ipynb"],
        ["B/Abgaben/Kumar__kum_1/a.ipynb", "B/Abgaben/_Wei_wei_2/a.ipynb", "B/B.xlsx"],
        ["B/Abgaben/von_der_Au_Ann_a_v_1/a.ipynb", "B/Abgaben/A_B_c_2/a_b_c_9/a.ipynb"],
    ],
)
def test_unusual_names_on_a_platform(tmp_path, names):
    assert found(tmp_path, names)[1] == {"1": 1, "2": 1}


def test_zip_that_only_wraps_the_class(tmp_path):
    inner = zipped({"ada.ipynb": b"x", "bob.ipynb": b"x"})
    assert found(tmp_path, {"download.zip": inner})[1] == {"ada": 1, "bob": 1}


@pytest.mark.parametrize(
    ("names", "paths", "students"),
    [
        (["ada/lab.ipynb", "bob/lab.ipynb"], None, ["ada", "bob"]),
        (["ada/w/lab.ipynb", "bob/w/lab.ipynb"], None, ["ada", "bob"]),
        (["ada/lab.ipynb", "bob/lab.ipynb"], ["ada", "bob", "bob"], ["ada", "bob"]),
        (
            ["a/x.ipynb", "a/y.ipynb", "b/x.ipynb", "b/z.ipynb"],
            ["a", "b"],
            ["a/x", "y", "b/x", "z"],
        ),
        (["a/x.ipynb", "a/y.ipynb"], ["a", "a/x.ipynb"], ["x", "y"]),
    ],
)
def test_colliding_names_take_their_folders(tmp_path, names, paths, students):
    assert list(found(tmp_path, names, *paths or names)[1]) == students


@pytest.mark.parametrize(("encoding", "form"), [("cp850", "NFC"), ("utf-8", "NFD")])
def test_umlauts_in_zips_that_do_not_declare_them(tmp_path, encoding, form):
    raw = unicodedata.normalize(form, "Jörg Weiß").encode(encoding)
    placeholder = "x" * len(raw)
    data = zipped({f"{placeholder}.ipynb": b"1"}).replace(placeholder.encode(), raw)
    assert found(tmp_path, {"c.zip": data}, "c.zip")[1] == {"Jörg Weiß": 1}


@pytest.mark.skipif(os.name != "posix", reason="needs file names that are no Unicode")
def test_names_that_differ_only_in_unprintable_ways_stay_apart(tmp_path):
    names = [
        os.fsdecode(b"j\xf6rg.ipynb"),
        os.fsdecode(b"j\xfcrg.ipynb"),
        "a\x01.ipynb",
        "a\x02.ipynb",
    ]
    assert list(found(tmp_path, names)[1].values()) == [1, 1, 1, 1]
