"""The course's own hand-out, and grading a notebook by the questions that it shows."""

import json
import re

import pytest
from classroom import LAB, cli, copy_of_lab, edited, grade_files, rubric_with, standard, write
from test_accounting import table
from test_nbgrader import NOTEBOOK, exported, nbgrader
from test_stored import STORED

from grader.authoring.demo import invented
from grader.definition.cells import grade_id

pytestmark = pytest.mark.slow
COURSE = """course:
  title: {de: Ökonometrie II, en: "Sheet <b>7</b> for $5"}
  hand_in: Bis 12. Mai
  editions: [2027-sommer, 2028]
limits:"""


def without_item(rubric, item):
    text = re.sub(rf"  - id: {item}\n.*?\n\n", "", rubric.read_text("utf-8"), flags=re.DOTALL)
    rubric.write_text(text, "utf-8")
    return rubric


def text_of(path):
    cells = json.loads(path.read_bytes())["cells"]
    return "\n".join("".join(c["source"]) for c in cells if grade_id(c) != "helpers")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    rubric = rubric_with(folder, ("limits:", COURSE), ("points: 15", "points: 20"))
    done = cli("release", folder, "--rubric", without_item(rubric, "sum_check"))
    assert "Left out, as the rubric does not list them: sum_check." in done.stdout
    return folder


def solved(course, name, language="en"):
    lab = LAB.in_edition(LAB.editions.named(name))
    return invented(lab, language, (), course / name / f"smoothing_{language}.ipynb")


def test_hand_out_follows_the_rubric(course):
    german, english = (text_of(course / f"2028/smoothing_{each}.ipynb") for each in ("de", "en"))
    for phrase in ["**Ökonometrie II**", "Bis 12. Mai", "Es gibt 95 Punkte", "Wert (20 Punkte)"]:
        assert phrase in german
    assert r"Sheet \<b\>7\</b\> for \$5" in english
    assert re.findall(r"^## (\d)\. (\w+)", english, re.M)[3:5] == [("4", "Filtered"), ("5", "What")]
    assert "def sum_check" not in english and "show_sums" not in english
    assert english != text_of(course / "2027-sommer/smoothing_en.ipynb")
    assert cli("release", course, "--rubric", course / "rubric.yaml").returncode == 0  # the same


def test_needed_item_cannot_be_left_out(tmp_path):
    done = cli(
        "release", tmp_path, "--rubric", without_item(rubric_with(tmp_path), "backward_step")
    )
    assert "leaves out backward_step, which backward needs" in done.stderr


def stripped(data, metadata=True, keep=lambda cell: grade_id(cell) != "helpers"):
    def change(notebook):
        notebook["cells"] = [cell | {"metadata": {}} for cell in notebook["cells"] if keep(cell)]
        notebook["metadata"] = {} if metadata else notebook["metadata"]

    return edited(change, data)


def is_code(cell):
    return cell["cell_type"] == "code"


def test_notebook_is_graded_by_its_own_questions(course, tmp_path):
    first, second = solved(course, "2027-sommer", "de"), solved(course, "2028")
    stamp = json.loads(first)["metadata"]
    files = {
        "first": first,
        "bare": stripped(second),
        "unlabelled": stripped(second, keep=lambda cell: "Edition" not in cell["source"]),
        "no_text": stripped(second, metadata=False, keep=is_code),
        "no_trace": stripped(first, keep=is_code),
        "disagree": edited(lambda notebook: notebook.update(metadata=stamp), second),
        "standard": standard("en"),
        "old": stripped((STORED / "ada.ipynb").read_bytes()),
    }
    files = {f"{name}.ipynb": data for name, data in files.items()}
    run = grade_files(tmp_path, files, "--rubric", course / "rubric.yaml", "--show-keys")
    rows = table(run)
    total, status = rows.pop("disagree")
    assert (total < 95, status) == (True, "review")
    assert rows == dict.fromkeys(["first", "bare", "unlabelled", "no_text"], (95, "ok")) | {
        "no_trace": (95, "review"),
        "standard": (95, "review"),
        "old": (85, "review"),
    }
    keys = {k: run.results[k]["items"][-1]["key"] for k in ["old", "standard"]}
    assert ('"c"' in keys["old"], keys["standard"]) == (True, LAB.master.solution("why_differ"))


def test_after_the_pools_have_grown(tmp_path):
    lab = copy_of_lab(tmp_path / "lab")
    with (lab / "solutions/pools.toml").open("a", encoding="utf-8") as pools:
        for n in range(200):
            pools.write(f"[statements.new{n}]\ngoal = 'g{n}'\nis_true = {str(n < 100).lower()}\n")
            pools.write(f"de = 'Neu {n}'\nen = 'New {n}'\n")
    files = {
        "ada.ipynb": stripped(standard("de")),
        "bob.ipynb": stripped(standard("de"), False, is_code),
    }
    rows = table(grade_files(tmp_path, files, "--lab", lab))
    assert (rows["ada"], rows["bob"][1]) == ((100, "ok"), "review")


def test_stock_nbgrader_knows_the_edition(course, tmp_path):
    done = cli(
        "release", tmp_path, "--for=nbgrader", "--lang=en", "--rubric", course / "rubric.yaml"
    )
    assert done.returncode == 0, done.stderr
    lab, own = LAB.in_edition(LAB.editions.named("2028")), tmp_path / "2028"
    notebook = invented(lab, "en", ["backward/loop_one_short"], own / "release" / NOTEBOOK)
    nbgrader(write(own, {f"submitted/ada/{NOTEBOOK}": notebook}), "autograde", "smoothing")
    assert exported(own) == {"ada": 87.5}
