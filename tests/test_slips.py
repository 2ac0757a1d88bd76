"""Near misses: the line is found, a slip earns half, and an empty answer nothing."""

import html
import re

import pytest
from classroom import (
    ANSWERS,
    ITEMS,
    LAB,
    OLD_RUBRIC,
    answering,
    grade,
    grade_files,
    invented,
    with_cells,
    write,
)
from hypothesis import given
from hypothesis import strategies as st
from right_solutions import RIGHT_SOLUTIONS
from test_selfcheck import Desk

from grader.common.words import catalogue
from grader.records.marks import ItemMarks, Slip

LOOPS = """def backward_step(A, B, beta_next, obs_next):
    n = len(A)
    beta = np.zeros(n)
    for i in range(n):
        total = 0
        for j in range(n):
            total += A[i, j] * B[j, obs_next] * beta_next[j]  # größer
        beta[i] = total
    return beta"""
WHILE = """def start(A, obs):
    return np.ones((len(obs), len(A)))
def backward(A, B, obs):
    beta, t = start(A, obs), len(obs) - 1
    while t > 0:
        beta[t - 1] = backward_step(A, B, beta[t], obs[t])
        t -= 1
    return beta"""


def slipped(source, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new, 1)
    return source


def then(item, expression, source=None):
    """Right but for a last step, and hidden in a string so that no edit can mend it."""
    code = f"{source or ANSWERS[item]}\ninner = {item}\n"
    code += f"def {item}(*args):\n    x = inner(*args)\n    return {expression}"
    code = code.replace(" SOLUTION", "")
    return f"exec({code!r}, globals())\n{item} = {item}"


# The right source, a slip in it, and a word of what the student is told.
ONE_SLIP = {
    "assigned": (LOOPS, "total +=", "total =", "Line 7 keeps only the last term"),
    "swapped": (LOOPS, "A[i, j]", "A[j, i]", "Line 7 has two indices"),
    "other_index": (LOOPS, "beta_next[j]", "beta_next[i]", "wrong variable"),
    "misspelt": (LOOPS, "np.zeros", "np.zeors", "spelling"),
    "undefined": (LOOPS, "= total\n", "= totl\n", "spelling"),
    "operator": (LOOPS, "] * beta_next", "] + beta_next", "operator"),
    "early_return": (LOOPS, "    return", "        return", "indented"),
    "unindented_return": (LOOPS, "    return", "return", "indented"),
    "no_return": (LOOPS, "return beta", "print(beta)", "return"),
    "colon": (LOOPS, "j in range(n):", "j in range(n)", "colon"),
    "bracket": (LOOPS, "zeros(n)", "zeros(n", "bracket"),
    "leftover": (LOOPS, "    n =", "    raise NotImplementedError\n    n =", "raise"),
    "misnamed": (LOOPS, "backward_step", "backwards_step", "another name"),
    "fixed_index": (LOOPS, "beta_next[j]", "beta_next[0]", "part of an array"),
    "comparison": (WHILE, "t > 0", "t > 1", "Line 5"),
    "endless": (WHILE, "t -= 1", "t *= 1", "operator"),
    "in_a_helper": (WHILE, "np.ones", "np.zeros", "Line 2 calls a similar"),
}
TWO_STATES = slipped(LOOPS, "n = len(A)", "n = 2", "total +=", "total =")
TRANSPOSED = slipped(ANSWERS["backward"], "step(A,", "step(A.T,")
# The item, its answer, and its points.
POINTS = {
    "two_slips": ("backward_step", slipped(LOOPS, "+=", "=", "(n):", "(n)"), 4),
    "two_wrong_values": ("backward", slipped(TRANSPOSED, "obs[t + 1]", "obs[t]"), 4),
    "two_in_a_tuple": (
        "sum_check",
        slipped(ANSWERS["sum_check"], "axis=1", "axis=0", "alpha * beta", "alpha + beta"),
        2.5,
    ),
    "gains_less": ("backward_step", TWO_STATES, 6),
    "one_in_each_part": (
        "filtered_vs_smoothed",
        slipped(ANSWERS["filtered_vs_smoothed"], ":, STORMY]", ":, 0]", "argmax", "argmin"),
        6.5,
    ),
    "table_transposed": ("backward", then("backward", "x.T"), 7.5),
    "row_too_many": ("backward", then("backward", "np.vstack([x, x[-1]])"), 7.5),
    "row_too_few": ("backward", then("backward", "x[:-1]"), 7.5),
    "shifted": ("backward", then("backward", "np.roll(x, 1, axis=0)"), 7.5),
    "scaled": ("backward", then("backward", "x / x.max(axis=1)[:, None]"), 7.5),
    "logarithms": ("backward", then("backward", "np.log(x)"), 7.5),
    "column": ("backward_step", then("backward_step", "x[:, None]"), 7.5),
    "percent": ("smoothed_stormy", then("smoothed_stormy", "100 * x"), 7.5),
    "whole_table": ("smoothed_stormy", then("smoothed_stormy", "np.c_[1 - x, x]"), 7.5),
    "parts": ("sum_check", then("sum_check", "x[::-1]"), 5),
    "form_and_mistake": ("backward", then("backward", "x / x.sum(1)[:, None]", TRANSPOSED), 4),
    "two_forms": ("backward", then("backward", "np.log(x).T"), 4),
    "misconception_in_a_form": (
        "smoothed_stormy",
        "def smoothed_stormy(alpha, beta):\n    return alpha * beta",
        0,
    ),
    "misconception_by_one_edit": (
        "smoothed_stormy",
        slipped(ANSWERS["smoothed_stormy"], "alpha * beta", "alpha * 1"),
        0,
    ),
}
EMPTY = {
    "backward_step": ["pass", "return beta_next", "return np.ones(len(A))", "return A @ beta_next"],
    "backward": [
        "return np.zeros((len(obs), len(A)))",
        "beta = np.zeros((len(obs), len(A))); beta[-1] = 1; return beta",
        "beta = np.ones((len(obs), len(A)))",
        "print(obs)",
        "return forward(pi, A, B, obs)",
    ],
    "smoothed_stormy": ["return alpha", "return beta[:, 1]", "return 0.5", "return (alpha"],
    "sum_check": ["return alpha, True", "return None, False", "x = (alpha * beta).sum(1); t = 0"],
    "filtered_vs_smoothed": ["return alpha, beta, 0", "return alpha[:, 1], beta[:, 1], 1"],
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    files = {}
    for name, (source, old, new, _) in ONE_SLIP.items():
        item = "backward" if source is WHILE else "backward_step"
        files[name] = answering(**{item: slipped(source, old, new)})
    files |= {name: answering(**{item: source}) for name, (item, source, _) in POINTS.items()}
    for item, bodies in EMPTY.items():
        for n, body in enumerate(bodies):
            files[f"empty {item} {n}"] = answering(
                **{item: f"{ANSWERS[item].split(':')[0]}:\n {body}"}
            )
    files |= {m.id.replace("/", " "): invented("de", [m.id]) for m in LAB.mistakes}
    files["both"] = invented("en", ["backward_step/a_transposed", "backward/starts_at_zero"])
    reversed_rows = slipped(ANSWERS["backward"], "return beta", "return beta[::-1]")
    in_place = RIGHT_SOLUTIONS["backward_step"]["in_place"]
    files["helper_in_place"] = answering(backward_step=in_place, backward=reversed_rows)
    hangs = "def backward_step(A, B, b, o):\n    return sum(range(10**12 if o < 0 else 1))"
    files["search_stopped"] = answering(backward_step=hangs)
    files["huge"] = answering(backward_step="def backward_step(*args):\n    return np.zeros(2**27)")
    naps = ["import time; time.sleep(3.6)"] * 3
    files["slow"] = with_cells(*naps, data=files["assigned"])
    files = {f"{name}.ipynb": data for name, data in files.items()}
    return grade_files(tmp_path_factory.mktemp("slips"), files)


pytestmark = pytest.mark.slow


def slips(run, name):
    return [slip for item in run.results[name]["items"] for slip in item["slips"]]


@pytest.mark.parametrize("name", ONE_SLIP)
def test_one_slip_is_located_and_earns_half(run, name):
    source, old, new, says = ONE_SLIP[name]
    own = set(slipped(source, old, new).split("\n")) - set(source.split("\n"))
    [slip] = slips(run, name)
    assert (run.totals[name], run.rows[name]["status"]) == (92.5, "ok")
    assert ({slip["line"]}, says in slip["text"]) == ({line.strip() for line in own}, True), slip
    assert slip["text"] in html.unescape(run.page(name))


@pytest.mark.parametrize("name", POINTS)
def test_points(run, name):
    item, _, points = POINTS[name]
    assert run.results[name]["items"][ITEMS.index(item)]["points"] == points, slips(run, name)


@pytest.mark.parametrize("name", ["helper_in_place", "slow"])
def test_slip_is_found_whatever_the_rest_of_the_notebook_does(run, name):
    assert run.totals[name] == 92.5


def test_search_that_is_stopped_goes_to_a_person(run):
    row = run.rows["search_stopped"]
    assert (row["total"], row["status"], "near miss" in row["note"]) == ("85", "review", True)
    assert run.rows["huge"]["status"] == "ok"


def test_empty_answers_earn_nothing(run):
    for item, bodies in EMPTY.items():
        found = [run.results[f"empty {item} {n}"]["items"] for n in range(len(bodies))]
        assert [items[ITEMS.index(item)]["points"] for items in found] == [0] * len(bodies)
    assert run.results["empty backward_step 2"]["items"][0]["mistake"] is None


def test_catalogued_slips_get_their_line_and_misconceptions_nothing(run):
    for mistake in LAB.mistakes:
        lines = [slip["line"] for slip in slips(run, mistake.id.replace("/", " "))]
        assert len(lines) == mistake.is_slip, mistake.id
        assert all(line and line in mistake.sources["de"] for line in lines), mistake.id
    assert run.totals["both"] == 85


def test_mended_line_is_for_tutors_and_keys_and_the_old_rubric_pays_nothing(run, tmp_path):
    assert "total += A" not in run.page("assigned")
    assert "total += A" in (run.out / "report.html").read_text("utf-8")
    path = write(tmp_path, {"a.ipynb": (run.out.parent / "in/assigned.ipynb").read_bytes()})
    shown = grade(path / "a.ipynb", "--show-keys", "--rubric", OLD_RUBRIC, out=tmp_path / "out")
    assert (shown.totals, "total += A" in shown.page("a")) == ({"a": 85}, True)


def test_self_check_names_the_forms():
    desk = Desk()
    for name, forms in {"table_transposed": ["transposed"], "form_and_mistake": ["scaled"]}.items():
        said = desk.check(*POINTS[name][:2])
        assert all(catalogue()["other_form"][form].en in said for form in forms)
    assert "A is transposed" in said


def test_every_kind_of_edit_has_its_words():
    sources = "".join(
        p.read_text("utf-8") for p in LAB.folder.glob("grader/runner/child/slips/*.py")
    )
    kinds = set(re.findall(r'(?:put|swaps|between|Edit)\(\s*"(\w+)"', sources))
    assert len(kinds) > 20
    assert kinds <= catalogue()["slip"].keys()


CHECKS = st.sets(st.sampled_from(sorted(LAB.items[1].rubric.checks)))


@given(CHECKS, st.lists(CHECKS, max_size=2), st.floats(0, 1))
def test_never_full_marks_and_never_less(held, mended, share):
    rubric, found = LAB.items[1].rubric, [Slip("", "", held=sorted(each)) for each in mended]
    marks = ItemMarks("backward", 0, checks=dict.fromkeys(held, True), slips=found)
    assert rubric.earned(marks, 0) == rubric.score(held) <= rubric.earned(marks, share)
    assert (rubric.earned(marks, share) == 15) == (rubric.score(held) == 15)
