"""The notebook's helpers, as built into the hand-out, and the figures that its text quotes."""

import contextlib
import io
import itertools

import matplotlib
import numpy as np
import pytest
from classroom import ANSWERS, ITEMS, LAB
from right_solutions import RIGHT_SOLUTIONS
from test_mutants import changes_a_result, inputs, mutants

from grader.common.words import LANGUAGES
from grader.definition.cells import grade_id, read_built

matplotlib.use("agg")
pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")


class Desk:
    """A solved notebook's namespace."""

    def __init__(self, language="en"):
        cells = read_built(LAB.handout(language))["cells"]
        self.text = " ".join(
            " ".join(cell["source"] for cell in cells if grade_id(cell) != "helpers").split()
        )
        self.names = {}
        self.run(next(cell["source"] for cell in cells if grade_id(cell) == "helpers"))
        self.run(LAB.master.given["en"], *ANSWERS.values())
        self.lab = self.names["lab"]

    def run(self, *sources):
        with contextlib.redirect_stdout(io.StringIO()) as said:
            for source in sources:
                exec("from __future__ import annotations\n" + source, self.names)
        return said.getvalue()

    def check(self, item, source):
        line = self.run(source, f"lab.check({item!r})")
        self.run(ANSWERS[item])
        return " ".join(line.split())

    def titles(self, picture):
        self.run(picture)
        axes = matplotlib.pyplot.gcf().axes
        matplotlib.pyplot.close("all")
        return " ".join(
            a.get_title("left") + " ".join(a.get_legend_handles_labels()[1]) for a in axes
        )


@pytest.fixture
def desk():
    return Desk()


@pytest.mark.parametrize("language", LANGUAGES)
def test_names_every_known_mistake(language):
    desk = Desk(language)
    for mistake in LAB.mistakes:
        line = desk.check(mistake.item, mistake.sources["en"])
        assert line.startswith("✗")
        assert mistake.says[language] in line, mistake.id


def test_accepts_every_right_solution(desk):
    for item, styles in RIGHT_SOLUTIONS.items():
        for style, source in styles.items():
            assert desk.check(item, source).startswith("✓"), style


@pytest.mark.slow
@pytest.mark.parametrize("item", ITEMS[:5])
def test_never_praises_a_wrong_function(desk, item):
    cases = [(args, getattr(LAB.master.reference, item)(*args)) for args in inputs(item)]
    wrong = [source for source in mutants(ANSWERS[item]) if changes_a_result(item, source, cases)]
    assert [source for source in wrong if not desk.check(item, source).startswith("✗")] == []


@pytest.mark.parametrize(
    ("item", "source", "says"),
    [
        (
            "backward",
            "def backward(A, B, obs): raise NotImplementedError",
            "○ backward: not started",
        ),
        ("backward", "def backward(A, B, obs):\n x = 1\n raise NotImplementedError", "Delete the"),
        ("backward", "def backward(A, B, obs): print('at', len(obs))", "your code printed: at 3"),
        ("backward", "del backward", "Run the cell"),
        ("backward", "backward = backward(A, B, obs)", "no longer a function"),
        ("backward", "def backward(A, B, obs): return obs[99]", "IndexError"),
        ("backward", "def backward(A, B, obs): exit()", "SystemExit"),
        ("backward", "def backward(A, B, obs): return np.ones(3)", "shape (3,)"),
        ("backward", "def backward(A, B, obs): return np.ones((3, 2)) / 7", "day 1 (index 0)"),
        ("backward", "def backward_step(*args): return [0, 1]", "Sort out backward_step first"),
        (
            "backward",
            ANSWERS["backward"].replace("len(obs)", "3"),
            "works for the worked example, but",
        ),
        (
            "backward",
            "lab.TIME_LIMIT = 0.1\ndef backward(A, B, obs):\n while True:\n  x = 1",
            "loop end",
        ),
        (
            "backward",
            "lab.TIME_LIMIT = 0.1\ndef backward(A, B, obs):\n while True: pass",
            "loop end",
        ),
        (
            "sum_check",
            ANSWERS["sum_check"].replace("allclose(totals,", "allclose(totals[:-1],"),
            "True instead of False",
        ),
        ("terms", "terms['alpha'] = 'd'", "This concerns: alpha, beta."),
        ("smoothing_adds", "smoothing_adds['d'] = None", "This concerns: d."),
        ("why_differ", "flip = [BIG] * 9", "1 to 8 entries"),
        ("why_differ", "why_differ, flip = '', []", "not started"),
    ],
)
def test_says_what_is_off(desk, item, source, says):
    assert says in desk.check(item, source)


def test_concept_checks_tell_nothing_about_right_and_wrong(desk):
    answers = {
        "smoothing_adds": [
            dict(zip("abcd", x, strict=True)) for x in itertools.product([0, 1], repeat=4)
        ],
        "terms": [
            dict(zip(LAB.master.reference.terms, x, strict=True))
            for x in ["gdfac", "abcde", "edfac"]
        ],
        "why_differ": [f"{x!r}; flip = {flip}" for x in "abcd" for flip in ([0, 1, 0, 0], [0])],
    }
    lines = {
        desk.check(item, f"{item} = {x}") for item, options in answers.items() for x in options
    }
    assert len(lines) == 1


def test_no_series_in_the_notebook_is_an_answer_to_flip(desk):
    series = [desk.lab.SLIDER_SERIES, [0, 1, 1, 1, 0, 1, 1, 1], [0, 0, 0, 1, 1, 0, 1, 1]]
    assert "[SMALL, SMALL, SMALL, BIG, BIG, SMALL, BIG, BIG]" in desk.text
    series += [future["obs"] for future in desk.lab.DATA["futures"]]
    series += [case["args"][2]["array"] for case in desk.lab.DATA["items"]["backward"]["cases"]]
    for obs in [obs for obs in series if max(obs) < 2]:
        filtered, smoothed = desk.lab.market_curves(obs)
        assert not any((filtered > 0.5) & (smoothed < 0.5)), obs


def test_cross_comes_with_a_call_that_runs_and_no_long_line(desk):
    wrong = ANSWERS["backward"].replace("len(A)", "2")
    said = desk.run(wrong, "lab.check('backward')")
    sentence, call = said.split("To try it in a new cell:\n")
    assert max(map(len, sentence.split("\n"))) <= 88
    desk.run(ANSWERS["backward"])
    assert eval(call.strip(), desk.names).shape == (4, 3)


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("lab.show_revision([BIG] * 600)", "1 to 500 entries"),
        ("forward_scaled = lambda *a: forward(*a); lab.show_repair()", "a tuple of 2 parts"),
        ("forward_scaled = lambda *a: (forward(*a), 0); lab.show_repair()", "“log_totals”"),
        (
            "smoothed_stormy = lambda a, b: (a * b)[:, 1] / ((a * b).sum(1) + 1e-120)\n"
            "lab.show_storms()",
            "not right on this long series",
        ),
        ("lab.plt = None; lab.show_model()", "needs matplotlib"),
    ],
)
def test_pictures_say_what_is_wrong(desk, code, says):
    assert says in " ".join(desk.run(code).split())


def test_any_order_of_running_gets_a_sentence():
    cells = [c for c in read_built(LAB.handout("en"))["cells"] if c["cell_type"] == "code"]
    for cell in [cell for cell in cells[1:] if cell["source"].startswith("lab.")]:
        desk = Desk.__new__(Desk)
        desk.names = {}
        assert desk.run(cell["source"]) == "Run the start cell at the top first.\n"
    assert desk.run(cells[0]["source"]).startswith("Ready.")
    assert cells[0]["source"].count("\n") < 10
    assert desk.check("backward_step", ANSWERS["backward_step"]).startswith("✓")
    assert desk.run("lab.show_revision(flip)").startswith("○")


def test_pictures_survive_wrong_answers(desk):
    assert "self-check for backward passes" in desk.run(
        "backward = lambda *a: None", "lab.show_trellis()"
    )
    recursion = RIGHT_SOLUTIONS["backward"]["plain_recursion"]
    assert "only once" in desk.run(recursion, "lab.TIME_LIMIT = 1", "lab.show_storms()")


MARKET_PHRASES = {
    "de": [
        "bekommen deine Funktionen {0} Handelstage",
        "trifft auf {1}&nbsp;% der Tage zu",
        "geglättet {2} von {3} Tagen stürmisch",
        "gefilterte Urteil wechselt in den drei Jahren {4}-mal, das geglättete nur {5}-mal",
        "fallen {15} große Bewegungen auf {16} investierte Tage ({17}&nbsp;%)",
        "Gefiltert bleiben so {12} große Bewegungen übrig, geglättet {6}.",
        "auf {9} an {10} Tagen ({11}&nbsp;%)",
        "zwischen {18} und {19}&nbsp;%",
    ],
    "en": [
        "your functions get {0} trading days",
        "which {1}% of them are",
        "smoothing calls {2} of {3} days stormy",
        "filtered verdict switches {4} times, the smoothed one only {5} times",
        "In {16} invested days it runs into {15} big moves ({17}%)",
        "left with {12} big moves that way, smoothing with {6}.",
        "smoothing has {9} in {10} days ({11}%)",
        "between {18} and {19}%",
    ],
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_figures_about_the_market(language):
    desk = Desk(language)
    dates, _, moves, obs = desk.lab.market()
    filtered, smoothed = (curve > 0.5 for curve in desk.lab.market_curves(obs))
    autumn = (dates >= np.datetime64("2008-09-01")) & (dates < np.datetime64("2009-01-01"))
    rules = [rule for x in (smoothed, filtered) for rule in (~x, ~np.r_[False, x[:-1]])]
    figures = [len(obs), round(100 * obs.mean()), smoothed[autumn].sum(), autumn.sum()]
    switches = [np.diff(verdict).sum() for verdict in (filtered, smoothed)]
    risks = [
        x for held in rules for x in (obs[held].sum(), held.sum(), round(100 * obs[held].mean()))
    ]
    gains = [100 * np.prod(1 + moves[held]) - 100 for held in rules]
    profits = [int(min(gains)), int(max(gains)) + 1]
    assert figures + switches == [766, 22, 54, 86, 208, 60]
    assert risks == [59, 630, 9, 88, 630, 14, 0, 579, 0, 104, 579, 18]
    assert np.round(gains, 1).tolist() == [12.8, 12.0, 8.6, 12.7]
    for phrase in MARKET_PHRASES[language]:
        assert phrase.format(*figures, *switches, *risks, *profits) in desk.text
    assert all(str(x) in desk.titles("lab.show_storms()") for x in switches)
    drawn = desk.titles("lab.show_trading()")
    assert all(str(x) in drawn for x in risks)

    stormy_days = np.convolve(smoothed, np.ones(86), "valid")
    assert "2008-09" <= str(dates[stormy_days.argmax()]) <= "2008-12"
    ref = LAB.master.reference
    assert 1e-171 < ref.forward(ref.pi, ref.A, ref.B, obs)[-1].sum() < 1e-169
    assert "1451" in desk.titles("lab.show_underflow()")
