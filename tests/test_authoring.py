"""An author's mistake gets a message with the file and the mend, never a traceback."""

import re

import pytest
from classroom import cli, copy_of_lab, replace_in

from grader.authoring.build import built_notebooks
from grader.authoring.demo import demo_class
from grader.common.errors import Refusal
from grader.definition.lab import Lab

MASTER, MISTAKES = "solutions/master.md", "solutions/mistakes.toml"
TERMS, STEP = "solutions/checks/test_terms.py", "solutions/checks/test_backward_step.py"


@pytest.fixture
def lab(tmp_path):
    return copy_of_lab(tmp_path)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (TERMS, 'forms={"terms": FORM},', "", r"test_terms.py: `ABOUT.forms` needs .*\(terms\)"),
        (TERMS, "def try_on(", "def try_on((", r"test_terms.py, line \d+: SyntaxError"),
        (TERMS, "LAB.terms", "LAB.words", r"test_terms.py, line \d+: AttributeError"),
        (TERMS, "\n\n    beta ist richtig zugeordnet.", "", "test_beta: the docstring needs"),
        (TERMS, "test_beta(student: Student", "test_beta(student, tmp_path", "no fixture"),
        (STEP, "student.backward_step", "student.step", r"backward_step.py, line \d+: Attr"),
        (STEP, "ABOUT = About(", "ABOUT = About(builds_on=['x'],", "remove it from `builds_on`"),
        (MASTER, 'heading("terms")', 'heading("words")', "master.md names words, .* remove it"),
        (MASTER, '"three_right")', '"two_right")', "master.md names smoothing_adds/two_right"),
        (MASTER, "<< maximum >>", "<< total >>", "master.md: 'total' is undefined"),
        (MASTER, "<< maximum >>", "<< maximum + >>", "master.md, line 17: "),
        (MASTER, "return A @ (B", "return A @@ (B", "master.md, cell backward_step, line .*Syntax"),
        (
            MASTER,
            "%% endfor\n%% endfor\n}\n### END SOLUTION",
            "%% endfor\n%% endfor\n}",
            "master.md: put the solution of terms between",
        ),
        (MASTER, 'answer="terms"', 'answer="why_differ"', "master.md: .* stands twice"),
        (MASTER, 'answer="terms"', "", "item terms needs both an answer cell in .*master.md"),
        (MASTER, " helpers=true", "", "master.md: add a `python helpers=true` block"),
        (
            MASTER,
            "    return table, np.cumsum(np.log(scales))\n    ### END SOLUTION",
            "",
            "master.md: nbgrader",
        ),
        (MISTAKES, '"A @", "A.T @"', '"C @", "A.T @"', "mistakes.toml, mistake .* exactly once"),
        (MISTAKES, '"A @", "A.T @"', '"A @", "A.T @@"', "mistakes.toml, mistake .* Mend or remove"),
        (MISTAKES, "says.de", "sagt.de", "mistakes.toml: .*unknown field `sagt`"),
        (MISTAKES, "[[mistake]]", "[mistake]", "mistakes.toml: .*line"),
        ("solutions/lab.toml", '"smoothing"', '"../x"', "lab.toml: set `name`"),
        ("solutions/lab.toml", '"slider"', '"slide"', "lab.toml: .*slide"),
        (
            "solutions/helpers/slider.py",
            "def show_slider(",
            "def (",
            r"slider.py, line \d+: Syntax",
        ),
        (
            "solutions/pools.toml",
            "de = 'Addierst",
            "d = 'Addierst",
            "beta_plus_constant needs `de`",
        ),
        ("solutions/editions.py", '"target"][0]', '"aim"][0]', r"editions.py, line \d+: KeyError"),
        ("solutions/picture_data.py", "reference.pi", "reference.p", r"picture_data.py, line \d+"),
        ("solutions/demo.toml", "sum_check/absolute", "sum_check/any", "demo.toml, carla.*remove"),
    ],
)
def test_mistake_is_named_with_its_file(lab, file, old, new, message):
    replace_in(lab / file, old, new)
    with pytest.raises(Refusal, match=message):
        built_notebooks(loaded := Lab.load(lab))
        demo_class(loaded)


@pytest.mark.slow
def test_an_item_is_removed_by_following_the_messages(lab):
    def cut(file, pattern):
        text = (lab / file).read_text("utf-8")
        (lab / file).write_text(re.sub(pattern, "", text, flags=re.DOTALL), "utf-8")

    def complaint():
        done = cli("validate", "--lab", lab)
        assert done.returncode and "Traceback" not in done.stderr
        return done.stdout + done.stderr

    cut(MASTER, r'<< heading\("sum_check"\).*?show_sums\(\)\n```')
    cut("rubric.yaml", r"  - id: sum_check.*?\n\n")
    (lab / "solutions/checks/test_sum_check.py").unlink()
    assert "mistakes.toml, mistake sum_check/wrong_axis" in complaint()
    (lab / MISTAKES).write_text("")
    assert "test_smoothed_stormy.py: no answer cell defines sum_check" in complaint()
    for item in ["smoothed_stormy", "filtered_vs_smoothed", "why_differ"]:
        cut(f"solutions/checks/test_{item}.py", '"sum_check",?')
    assert "run `smoothing-lab build`" in complaint()
    assert cli("build", "--lab", lab).returncode == 0
    assert "ok     Both references score 90" in cli("validate", "--lab", lab).stdout


@pytest.mark.slow
@pytest.mark.parametrize("audience", ["students", "nbgrader"])
def test_stale_notebook_is_not_released(lab, audience):
    replace_in(lab / MASTER, "On Monday", "On Tuesday")
    done = cli("release", lab / "out", "--for", audience, "--lab", lab)
    assert (done.returncode, (lab / "out").exists()) == (2, False)
    assert "smoothing_en.ipynb is not what the master and the rubric give; run" in done.stderr


def test_folder_that_is_no_lab_is_refused(tmp_path):
    with pytest.raises(Refusal, match="is no lab: it needs"):
        Lab.load(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new", "rebuild", "cause"),
    [
        ("rubric.yaml", "points: 15", "points: 14", False, "run `smoothing-lab build`"),
        (MASTER, "return A @ (B", "return A.T @ (B", False, "fail the check on the sum"),
        (MASTER, "rtol=1e-9", "rtol=1e-9 + 1", False, "absolute_tolerance"),
        (MASTER, "= alpha * beta\n", "= alpha * beta * beta\n", True, "FAILED Both references"),
        (
            MASTER,
            "Mind the sign.",
            "np.argmax(np.abs(smoothed - filtered))",
            True,
            "the solution of filtered",
        ),
        (
            "solutions/checks/test_sum_check.py",
            "@cases(TINY, PUBLIC_TINY)",
            "@cases(ORDINARY, PUBLIC)",
            False,
            "absolute_tolerance costs points in []",
        ),
    ],
)
def test_validate_fails_with_the_cause(lab, file, old, new, rebuild, cause):
    replace_in(lab / file, old, new)
    if rebuild:
        assert cli("build", cwd=lab).returncode == 0
    done = cli("validate", cwd=lab)
    assert done.returncode
    assert cause in done.stdout + done.stderr
