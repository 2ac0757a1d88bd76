"""A tick is a promise: it means full marks, or a row that a person looks at."""

import re
import sys
import warnings

import nbformat
import numpy as np
import pytest
from classroom import (
    ANSWERS,
    FIXED,
    ITEMS,
    LAB,
    answering,
    edited,
    grade_files,
    mark_notebooks,
    with_cells,
)
from right_solutions import RIGHT_SOLUTIONS
from test_mutants import mutants
from test_notebook import run_all
from test_selfcheck import Desk

from grader.definition.cells import grade_id

pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
VERDICT = "bool(np.allclose(totals, totals[0], rtol=1e-9, atol=0))"
DAY = "int(np.argmax(np.abs(smoothed - filtered)))"
OLD_DAY = "int(np.where((d := abs(smoothed - filtered)) == d.max())[0])"
COLUMN = """def backward_step(A, B, beta_next, obs_next):
    beta, column = np.zeros(len(A)), (B[:, obs_next] * beta_next).reshape(-1, 1)
    for i in range(len(A)):
        beta[i] = A[i] @ column
    return beta"""


def changed(item, old, new):
    assert old in ANSWERS[item]
    return ANSWERS[item].replace(old, new)


def borderline():
    """Answers that are right up to some size, tolerance or precision, on both sides of it."""
    for item in LAB.functions:
        wrap = f"{ANSWERS[item]}\nexact = {item}\ndef {item}(*args):\n    "
        yield item, wrap + "return exact(*(np.float32(a) if np.ndim(a) > 1 else a for a in args))"
        for most in range(1, 7):
            yield item, wrap + f"return exact(*args) if args[0].shape[1] <= {most} else 0"
    for digits in range(3, 15):
        for item, total in [("smoothed_stormy", "joint"), ("filtered_vs_smoothed", "alpha")]:
            share = f"{total}[:, STORMY] / {total}.sum(axis=1)"
            yield item, changed(item, share, f"({share}).round({digits})")
    for exponent in range(1, 80):
        tiny = f"1e-{exponent}"
        yield (
            "smoothed_stormy",
            changed("smoothed_stormy", "joint.sum(axis=1)", f"(joint.sum(1) + {tiny})"),
        )
        yield (
            "filtered_vs_smoothed",
            changed("filtered_vs_smoothed", "alpha.sum(axis=1)", f"(alpha.sum(1) + {tiny})"),
        )
        yield "backward", changed("backward", "return beta", f"return beta + {tiny}")
        yield "backward_step", changed("backward_step", "* beta_next)", f"* beta_next) + {tiny}")
        yield "sum_check", changed("sum_check", "atol=0", f"atol={tiny}")
    for rtol in [*(f"1e-{n}" for n in range(1, 18)), 0.002, 0.005, 0.007, 0.008, 0.012, 0.02]:
        for verdict in [
            f"np.allclose(totals, totals[0], rtol={rtol}, atol=0)",
            f"np.allclose(totals, totals.mean(), rtol={rtol}, atol=0)",
            f"abs(totals / totals[0] - 1).mean() < {rtol}",
            f"totals.std() / totals.mean() < {rtol}",
            f"max(totals.tolist()) / min(totals.tolist()) < 1 + {rtol}",
        ]:
            yield "sum_check", changed("sum_check", VERDICT, verdict)
    for start in ["B = B[:, :len(set(obs))]", "B = B[:, :3]", "obs = obs[:6]", "obs[1:2][0]"]:
        yield "backward", changed("backward", "    beta = np", f"    {start}\n    beta = np")


@pytest.mark.slow
def test_tick_and_full_marks_agree():
    answers = [
        (item, source) for item in LAB.functions for source in RIGHT_SOLUTIONS[item].values()
    ]
    answers += [(mistake.item, mistake.sources["en"]) for mistake in LAB.mistakes]
    answers += [
        (item, source) for item in LAB.functions for source in sorted(set(mutants(ANSWERS[item])))
    ]
    answers += borderline()
    marks = mark_notebooks({str(n): answering(**{k: v}) for n, (k, v) in enumerate(answers)})
    desk, outcomes = Desk(), []
    for n, (item, source) in enumerate(answers):
        is_full = all(marks[str(n)].items[ITEMS.index(item)].checks.values())
        outcomes.append(
            (desk.check(item, source).startswith("✓"), is_full, source.split('"""')[-1])
        )
    print(f"\n{len(outcomes)} answers, {sum(tick for tick, _, _ in outcomes)} ticked")
    assert [outcome for outcome in outcomes if outcome[0] != outcome[1]] == []
    assert 100 < sum(tick for tick, _, _ in outcomes) < len(outcomes) - 100


def in_helper_cell(line, after):
    def change(notebook):
        [cell] = [cell for cell in notebook["cells"] if grade_id(cell) == "helpers"]
        assert after in cell["source"]
        cell["source"] = cell["source"].replace(after, f"{after}\n{line}", 1)

    return edited(
        change, answering(sum_check=RIGHT_SOLUTIONS["sum_check"]["math"].replace(line, ""))
    )


def flip_by(code):
    return answering(why_differ=f"why_differ = 'c'\n{code}")


BARE = answering(backward=changed("backward", "np.ones", "ones"))
PASTED = ["[[0.055 0.328]", " [1.    1.   ]]", "✓ Right! (it works", "beta: 0.16 0.58", "Out[3]:"]
SEARCH = (
    "from no_tqdm import tqdm\nfound = []\nfor s in tqdm([[0, 1, 0, 0]]):\n    found.append(s)\n"
)
FULL_MARKS = {
    "pylab": with_cells("%pylab inline", data=BARE, at=0),
    "run": {"lab.ipynb": answering(backward="%run -i ./mine.py"), "mine.py": ANSWERS["backward"]},
    "written_and_run": with_cells(
        "%%writefile mine.py\n" + ANSWERS["backward"], "%run mine.py", data=answering(backward=None)
    ),
    "import_among_helpers": in_helper_cell("import math", "import ModuleType"),
    "import_below_helpers": in_helper_cell("import math", "}''')"),
    "timed": flip_by("flip = %time next(iter([[0, 1, 0, 0]]))"),
    "timeit_below": with_cells("%%timeit\nflip = [1, 1]\nwhy_differ = 'a'"),
    "names_reused": with_cells("flip = True", "why_differ = 0.39", "terms = {'x': 1}"),
    "pasted_output": answering(backward="\n".join([ANSWERS["backward"], *PASTED * 200])),
    "empty_block_above": answering(backward=f"for t in obs:\n{ANSWERS['backward']}"),
    "numpy_patched": with_cells("np.ones = ..."),
    "warnings_as_errors": with_cells(
        "import warnings\nwarnings.simplefilter('error')",
        data=answering(backward=RIGHT_SOLUTIONS["backward"]["log_space"]),
    ),
}
# Right on other versions or with other files, and so either full marks or a review.
IN_DOUBT = {
    "script_not_handed_in": (answering(backward="%run mine.py"), "package or script mine"),
    "search_lacks_a_package": (flip_by(SEARCH + "flip = found[0]"), "no_tqdm"),
    "search_leaves_a_draft": (flip_by(f"flip = [0]\n{SEARCH}    flip = s"), "no_tqdm"),
    "defined_again_below": (
        with_cells(changed("backward", "return beta", "return beta / beta.sum(1)[:, None]")),
        "earlier definition",
    ),
    "only_under_timeit": (answering(backward="%%timeit\n" + ANSWERS["backward"]), "%% magic"),
    "int_of_an_array": (
        answering(filtered_vs_smoothed=changed("filtered_vs_smoothed", DAY, OLD_DAY)),
        "older numpy",
    ),
    "column": (answering(backward_step=COLUMN), "older numpy"),
    "nested_quotes": (
        answering(
            backward=changed("backward", "return beta", 'f"{", ".join("ab")}"\n    return beta')
        ),
        "3.12 or newer",
    ),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    files = {f"{name}.ipynb": notebook for name, (notebook, _) in IN_DOUBT.items()}
    for name, own in FULL_MARKS.items():
        files |= {
            f"{name}/{k}": v
            for k, v in (own if isinstance(own, dict) else {"a.ipynb": own}).items()
        }
    files["no_sum.ipynb"] = answering(
        backward_step=COLUMN.replace("A[i] @ column", "A[i] * column")
    )
    return grade_files(tmp_path_factory.mktemp("ticks"), files)


@pytest.mark.parametrize("name", FULL_MARKS)
def test_right_in_jupyter_is_right_here(run, name):
    assert (run.totals[name], run.rows[name]["status"]) == (100, "ok")


@pytest.mark.parametrize("name", IN_DOUBT)
def test_right_elsewhere_is_never_a_silent_zero(run, name):
    row = run.rows[name]
    runs_here = "numpy" in IN_DOUBT[name][1] and np.lib.NumpyVersion(np.__version__) < "2.4.0"
    if runs_here or (name == "nested_quotes" and sys.version_info >= (3, 12)):
        assert row["total"] == "100"
    else:
        assert (row["status"], IN_DOUBT[name][1] in row["note"]) == ("review", True), row


def test_what_no_numpy_accepts_needs_no_review(run):
    assert (run.totals["no_sum"], run.rows["no_sum"]["status"]) == (85, "ok")


def test_self_check_warns_of_what_newer_versions_reject():
    desk = Desk()
    desk.names["warn"] = warnings.warn
    old = changed("backward", "return beta", "warn('Too old', DeprecationWarning)\n    return beta")
    said = desk.check("backward", old)
    assert said.startswith("✓")
    assert "newer versions of numpy" in said
    assert "Too old" in said
    assert "Warning" not in desk.check("backward", ANSWERS["backward"])


@pytest.mark.slow
def test_stored_tick_asks_for_a_review_and_earns_nothing(tmp_path):
    only_there = "open('there').read()\n    return beta"
    (tmp_path / "there").touch()
    notebook = answering(
        backward=changed("backward", "return beta", only_there),
        sum_check=changed("sum_check", "axis=1", "axis=0"),
        why_differ="why_differ = 'a'\nflip = [0]",
        terms="terms = open('there').read() or " + str(FIXED.master.reference.terms),
    )
    saved = nbformat.writes(run_all(notebook, tmp_path)[0]).encode()

    def keeping(source):
        def change(notebook):
            for cell in notebook["cells"]:
                if source not in "".join(cell["source"]):
                    cell["outputs"] = []

        return edited(change, saved)

    files = {"own.ipynb": keeping("lab.check("), "last.ipynb": keeping("check_all()")}
    run = grade_files(tmp_path, files | {"cleared.ipynb": notebook})
    assert run.totals["own"] == run.totals["last"] == run.totals["cleared"] < 75
    for name in ["own", "last"]:
        flagged = re.findall(
            r"(\w+) loses points, but the notebook's stored", run.rows[name]["note"]
        )
        assert (run.rows[name]["status"], flagged) == ("review", ["backward", "terms"])
