"""A lab is a folder: the recipes in the docs make a new one, and change the bundled one."""

import json
import re
import shutil

import pytest
from classroom import (
    RIGHT,
    ROOT,
    cli,
    copy_of_lab,
    edited,
    grade,
    grade_files,
    replace_in,
    with_cells,
    write,
)
from probes import probe
from test_confinement import confined
from test_nbgrader import exported, nbgrader
from test_notebook import run_all
from test_term import moodle, overrides, uploaded

from grader.authoring.demo import invented
from grader.course.decisions import answer_basis
from grader.definition.cells import read_built
from grader.definition.lab import Lab
from grader.records.marks import ItemMarks

pytestmark = pytest.mark.slow
EXTRA = "%% if de\n## Zugabe"


def recipe(heading):
    guide = (ROOT / "docs/maintaining.md").read_text("utf-8")
    section = guide.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^````\w+\n(.*?)^````", section, re.MULTILINE | re.DOTALL)


def succeeds(*args):
    done = cli(*args)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def add_item(lab, item, heading):
    master, check, entry = recipe(heading)
    replace_in(lab / "solutions/master.md", EXTRA, f"{master}\n{EXTRA}")
    write(lab, {f"solutions/checks/test_{item}.py": check})
    replace_in(lab / "rubric.yaml", "\nlimits:", f"{entry}\nlimits:")


def test_more_items_by_the_docs(tmp_path):
    lab = copy_of_lab(tmp_path / "copy [2]")
    add_item(lab, "likelihood", "Add a function item")
    add_item(lab, "last_day", "Add a concept item")
    succeeds("build", "--lab", lab)
    assert "score 107" in succeeds("validate", "--lab", lab)
    handout = (lab / "lab/smoothing_en.ipynb").read_text("utf-8")
    assert "## 9. The probability of the data (5 points)" in handout
    right = "def likelihood(alpha):\n    return sum(alpha[len(alpha) - 1])"
    files = {
        "eight.ipynb": RIGHT,
        "ten.ipynb": with_cells(right, "last_day = 'B)'"),
        "wrong.ipynb": with_cells(
            "def likelihood(alpha):\n    return alpha.sum()", "last_day = 42"
        ),
    }
    totals = grade_files(tmp_path, files, "--lab", lab).totals
    assert totals == {"eight": 100, "ten": 107, "wrong": 100}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """One function and one concept item; no pictures, known mistakes or demo class."""
    names = ["master.md", "checks/test_mean.py", "checks/test_median.py", "../rubric.yaml"]
    folder = tmp_path_factory.mktemp("labs") / "averages"
    write(folder / "solutions", dict(zip(names, recipe("Make a new lab"), strict=True)))
    succeeds("build", "--lab", folder)
    return Lab.load(folder)


def tiny_class(lab):
    return {
        "right": invented(lab, "en"),
        "blank": lab.handout("en").read_bytes(),
        "near": invented(
            lab, "en", mean="def mean(values):\n    return abs(sum(values)) / len(values)"
        ),
        "guess": invented(lab, "en", median="median = 42"),
    }


TINY_TOTALS = {"right": 10, "blank": 0, "near": 8, "guess": 6}


def test_tiny_lab_validates_releases_and_demonstrates(tiny, tmp_path):
    assert "Both references score 10\n" in succeeds("validate", "--lab", tiny.folder)
    succeeds("release", tmp_path / "handout", "--lab", tiny.folder)
    handouts = sorted((tmp_path / "handout").iterdir())
    assert [path.name for path in handouts] == ["averages_de.ipynb", "averages_en.ipynb"]
    assert not re.search("(?i)markov|storm|matplotlib", handouts[1].read_text("utf-8"))
    assert "Mean 5.0 of 10" in succeeds("demo", "--lab", tiny.folder, "--out", tmp_path / "demo")


def test_tiny_lab_checks_itself_in_a_kernel(tiny, tmp_path):
    def marks(**answers):
        return re.findall("[○✓✗]", run_all(invented(tiny, "de", **answers), tmp_path)[1])

    assert marks() == ["✓", "✓"]
    assert marks(mean="mean = max", median="median = 'many'") == ["✗", "✗"]


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
def test_tiny_lab_grades(tiny, tmp_path, flags):
    files = {f"{name}.ipynb": data for name, data in (tiny_class(tiny) | {"other": RIGHT}).items()}
    run = grade_files(tmp_path, files, "--lab", tiny.folder, *flags)
    assert run.totals == TINY_TOTALS | {"other": None}
    assert "another lab" in run.rows["other"]["note"]
    assert "a negative mean" in run.page("near")


def test_labs_do_not_mix_in_one_process(tiny, tmp_path):
    lab = copy_of_lab(tmp_path)
    replace_in(lab / "solutions/checks/models.py", "the worked example", "the old example")
    abouts = [each.items[0].checks[0].public[0].about.en for each in (Lab.load(lab), Lab.load())]
    assert abouts == ["the old example", "the worked example"]
    assert tiny.names == ["mean", "median"]


@confined
def test_a_lab_of_ones_own_is_hidden_too(tmp_path):
    master = copy_of_lab(tmp_path / "lab") / "solutions/master.md"
    files = {"spy.ipynb": probe(f"open({str(master)!r}).read()")}
    assert grade_files(tmp_path, files, "--lab", tmp_path / "lab").totals == {"spy": 0}
    run = grade_files(tmp_path, files, "--lab", tmp_path / "lab", "--no-sandbox")
    assert run.totals == {"spy": 6}


def test_nbgrader_course_carries_its_lab(tiny, tmp_path):
    lab = shutil.copytree(tiny.folder, tmp_path / "averages")
    succeeds("release", tmp_path / "first", "--for=nbgrader", "--lang=en", "--lab", lab)
    shutil.rmtree(lab)
    course = (tmp_path / "first").rename(tmp_path / "moved")
    released = list((course / "release").rglob("*.*"))
    assert released == [course / "release/averages/averages_en.ipynb"]
    assert "score(" not in json.dumps(json.loads(released[0].read_bytes()))
    notebooks = tiny_class(tiny).items()
    write(course, {f"submitted/{k}/averages/averages_en.ipynb": data for k, data in notebooks})
    nbgrader(course, "autograde", "averages")
    assert exported(course) == TINY_TOTALS
    assert grade(course, "--lab", tiny.folder, out=tmp_path / "out").totals == TINY_TOTALS


def test_code_around_a_solution_is_handed_out_as_it_is(tiny, tmp_path):
    lab = shutil.copytree(tiny.folder, tmp_path / "averages")
    start = "def mean(values):\n"
    given = f"HALF = 0.5\n{start}    count_of_all_the_values = len(values)\n"
    replace_in(lab / "solutions/master.md", start, given)
    replace_in(lab / "solutions/master.md", "    return sum", "    t = 0\n    return t + sum")
    succeeds("build", "--lab", lab)
    succeeds("validate", "--lab", lab)
    cells = read_built(lab / "lab/averages_en.ipynb")["cells"]
    [stub] = [cell["source"] for cell in cells if cell["id"] == "mean_answer"]
    assert stub.startswith(given)
    assert stub.endswith("\n    raise NotImplementedError")


def test_items_that_a_person_marks(tmp_path):
    lab = copy_of_lab(tmp_path / "copy")
    master, entry = recipe("Add an item that a person marks")
    code = recipe("Add a function item")[0]
    replace_in(lab / "solutions/master.md", EXTRA, f"{master}\n{code}\n{EXTRA}")
    both = entry + entry.replace("own_words", "likelihood")
    replace_in(lab / "rubric.yaml", "\nlimits:", f"{both}\nlimits:")
    succeeds("build", "--lab", lab)
    assert "score 100" in succeeds("validate", "--lab", lab)
    assert "Later days are evidence" not in (lab / "lab/smoothing_en.ipynb").read_text("utf-8")

    def without_ids(notebook):
        for cell in notebook["cells"]:
            cell.update(id="x", metadata={})

    own = invented(Lab.load(lab), "en", own_words="It <b>looks</b> back.", likelihood="x = 1")
    blank = invented(Lab.load(lab), "de", own_words=None, likelihood=None)
    work = {"7101": own, "7102": edited(without_ids, own), "7103": blank}
    without = ["--rubric", ROOT / "rubric.yaml"]  # the answers are kept for a rubric that has them
    out = grade(*moodle(tmp_path, "d", work), "--lab", lab, *without, out=tmp_path / "out").out
    shutil.rmtree(out / "upload")
    run = grade("--rubric", lab / "rubric.yaml", out=out)
    answers = [[item["answer"] for item in run.results[key]["items"][8:]] for key in work]
    assert answers == [["It <b>looks</b> back.", "x = 1"]] * 2 + [["", ""]]
    assert not (run.out / "upload").exists()
    rows = ["7101,own_words,3,", "7101,likelihood,0,", "7102,own_words,3,", "7102,checked,,"]
    run = grade(*overrides(tmp_path, "o.csv", *rows), out=run.out)
    assert (uploaded(run), run.rows["7102"]["status"]) == ({"7101": 95.37}, "review")


def test_decision_on_prose_is_tied_to_all_of_it():
    one, two = (ItemMarks("own_words", 0, answer=f"Reason #{n} holds") for n in (1, 2))
    assert answer_basis(one) != answer_basis(two)
