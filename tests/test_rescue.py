"""An answer never pays for a fault elsewhere, and the rescues add up."""

import random

import pytest
from classroom import ANSWERS, ITEMS, LAB, answering, invented, mark_notebooks, with_cells

CALM = ["smoothed_stormy/calm_column"]
THROUGH_A_HELPER = """S = 1
def share(joint):
    return joint[:, S] / joint.sum(axis=1)
def smoothed_stormy(alpha, beta):
    return share(alpha * beta)"""
TWO_STATES = """def start(obs):
    return np.ones((len(obs), 2))
""" + ANSWERS["backward"].replace("np.ones((len(obs), len(A)))", "start(obs)")
FROM_A_LIST = THROUGH_A_HELPER.replace("S = 1", "S = [1]").replace(":, S]", ":, S[0]]")


def stormy(source, *later):
    return with_cells(*later, data=answering(smoothed_stormy=source))


# The notebook, and the points of each item that falls short.
CASES = {
    "constant_rebound": (stormy(THROUGH_A_HELPER, "S = 0"), {}),
    "constant_deleted": (stormy(THROUGH_A_HELPER, "del S"), {}),
    "rebound_by_a_call": (
        stormy(THROUGH_A_HELPER, "def f():\n    global S\n    S = 0\nx = f()"),
        {},
    ),
    "list_changed": (stormy(FROM_A_LIST, "S[0] = 0"), {}),
    "list_emptied": (stormy(FROM_A_LIST, "S.clear()"), {}),
    "numpy_patched": (with_cells("np.ones = np.zeros"), {}),
    "helper_reused": (
        with_cells("def start(x):\n    return 0", data=answering(backward=TWO_STATES)),
        {"backward": 12},
    ),
    "wrong_and_rebound": (
        with_cells("STORMY = 0", data=invented("en", CALM)),
        {"smoothed_stormy": 0},
    ),
    "no_second_guess": (with_cells("smoothing_adds['a'] = True"), {"smoothing_adds": 5}),
}
SPOILERS = ["STORMY = 0", "np = 1", "len = 2", "np.ones = np.abs = None", "A = B = None"]


def drawn(seed):
    rng = random.Random(seed)
    mistakes = [mistake.id for mistake in rng.sample(LAB.mistakes, rng.randint(0, 3))]
    return invented("en", mistakes), rng.sample(SPOILERS, 2)


@pytest.fixture(scope="module")
def marks():
    notebooks = {name: notebook for name, (notebook, _) in CASES.items()}
    for seed in range(25):
        clean, later = drawn(seed)
        notebooks |= {f"clean{seed}": clean, f"spoilt{seed}": with_cells(*later, data=clean)}
    return mark_notebooks(notebooks)


@pytest.mark.parametrize("name", CASES)
def test_points(marks, name):
    full = {item.id: item.rubric.points for item in LAB.items}
    assert {item.id: item.points for item in marks[name].items} == full | CASES[name][1]
    assert marks[name].status == "ok"


def test_the_attempt_that_counted_is_recorded(marks):
    def attempt(name, item):
        found = marks[name].items[ITEMS.index(item)]
        return found.up_to_answer, found.lent

    assert attempt("constant_rebound", "backward") == (False, [])
    assert attempt("constant_rebound", "smoothed_stormy") == (True, [])
    assert attempt("wrong_and_rebound", "filtered_vs_smoothed") == (True, ["smoothed_stormy"])


def test_feedback_is_about_the_attempt_that_counted(marks):
    assert marks["helper_reused"].items[1].failure.example.about == "a model with three states"


@pytest.mark.parametrize("seed", range(25))
def test_later_cells_cost_no_function_a_point(marks, seed):
    pairs = zip(marks[f"clean{seed}"].items, marks[f"spoilt{seed}"].items, strict=True)
    assert [clean.id for clean, spoilt in pairs if spoilt.points < clean.points] == []


STEP = "def backward_step(A, B, beta, symbol):\n    {}\n    return A @ (B[:, symbol] * beta)"
# Code that works on the student's machine, with its points and whether a person must look.
AT_HOME = {
    "reads_its_source": (
        STEP.format("import inspect; inspect.getsource(backward_step)"),
        100,
        False,
    ),
    "prints_to_a_string": (
        STEP.format("import io; print(0.5, file=(f := io.StringIO())); assert f.getvalue()"),
        100,
        False,
    ),
    "runs_a_script": ("exec(open('step.py').read())", 85, True),
    "reads_a_file": (STEP.format("np.loadtxt('weights.txt')"), 85, True),
    "asks_the_shell": ("lines = !cat weights.txt\n" + STEP.format("lines[0]"), 85, True),
}


def test_what_works_at_home_is_never_a_quiet_zero():
    marks = mark_notebooks({k: answering(backward_step=case[0]) for k, case in AT_HOME.items()})
    found = {name: (each.total, bool(each.reasons)) for name, each in marks.items()}
    assert found == {name: case[1:] for name, case in AT_HOME.items()}
