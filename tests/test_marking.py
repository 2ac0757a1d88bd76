"""Right solutions keep every point, and each mistake costs what a tutor would take."""

import pytest
from classroom import (
    ANSWERS,
    BLANK,
    ITEMS,
    LAB,
    OLD_RUBRIC,
    SAVED_MARKS,
    answering,
    as_saved,
    grade_files,
    invented,
    mark_notebooks,
    with_cells,
)
from right_solutions import RIGHT_SOLUTIONS

SOLUTIONS = {
    f"{item}-{style}": answering(**{item: source})
    for item, styles in RIGHT_SOLUTIONS.items()
    for style, source in styles.items()
}
TRANSPOSED, CALM = "backward_step/a_transposed", "smoothed_stormy/calm_column"


def changed(item, old, new):
    assert old in ANSWERS[item]
    return answering(**{item: ANSWERS[item].replace(old, new)})


def returning(value):
    return "\n".join(f"def {item}(*args):\n    return {value}" for item in ITEMS[:5])


# The notebook, and the points of each item that falls short.
CASES = {
    "wrong_step": (invented("de", [TRANSPOSED]), {"backward_step": 0}),
    "missing_step": (answering(backward_step=None), {"backward_step": 0}),
    "step_under_an_alias": (
        invented(
            "en",
            [TRANSPOSED],
            backward="step = backward_step\n"
            + ANSWERS["backward"].replace("= backward_step(", "= step("),
        ),
        {"backward_step": 0},
    ),
    "step_by_keywords": (
        invented("en", [TRANSPOSED], backward=RIGHT_SOLUTIONS["backward"]["keywords_and_insert"]),
        {"backward_step": 0},
    ),
    "missing_step_as_a_default": (
        answering(
            backward_step=None,
            backward=ANSWERS["backward"]
            .replace("= backward_step(", "= step(")
            .replace("B, obs):", "B, obs, step=backward_step):"),
        ),
        {"backward_step": 0},
    ),
    "wrong_smoothing": (invented("de", [CALM]), {"smoothed_stormy": 0}),
    "missing_sum_check": (
        answering(
            smoothed_stormy=RIGHT_SOLUTIONS["smoothed_stormy"]["through_sum_check"], sum_check=None
        ),
        {"sum_check": 0},
    ),
    "flip_searched_with_wrong_functions": (
        invented("en", [CALM], why_differ=RIGHT_SOLUTIONS["why_differ"]["search"]),
        {"smoothed_stormy": 0},
    ),
    "two_mistakes": (
        invented("en", [TRANSPOSED, "backward/todays_observation"]),
        {"backward_step": 0, "backward": 0},
    ),
    "passing_the_buck": (
        answering(
            backward_step="def backward_step(A, B, b, o):\n    return backward(A, B, [0, o])[0]",
            smoothed_stormy="def smoothed_stormy(a, b):\n    return filtered_vs_smoothed(a, b)[1]",
            filtered_vs_smoothed=None,
        ),
        {"backward_step": 0, "smoothed_stormy": 0, "filtered_vs_smoothed": 0},
    ),
    "two_states_only": (changed("backward", "len(A)", "2"), {"backward": 12}),
    "two_symbols_only": (
        changed("backward_step", ":, obs_next", ":, min(obs_next, 1)"),
        {"backward_step": 13},
    ),
    "not_for_one_day": (
        changed("backward", "return beta", "return beta + 0 * beta[-2]"),
        {"backward": 14},
    ),
    "epsilon": (
        changed("smoothed_stormy", "/ joint.sum(axis=1)", "/ (joint.sum(axis=1) + 1e-15)"),
        {"smoothed_stormy": 13},
    ),
    "not_for_zeros": (
        changed("smoothed_stormy", "alpha * beta", "alpha * beta * beta / beta"),
        {"smoothed_stormy": 14},
    ),
    "rounded": (changed("backward", "return beta", "return beta.round(4)"), {"backward": 0}),
    "always_true": (invented("en", ["sum_check/always_true"]), {"sum_check": 5}),
    "mean_against_first": (
        changed("sum_check", "allclose(totals,", "allclose(totals.mean(),"),
        {"sum_check": 5},
    ),
    "always_false": (
        changed("sum_check", "totals, consistent\n", "totals, False\n"),
        {"sum_check": 5},
    ),
    "absolute_tolerance": (invented("en", ["sum_check/absolute_tolerance"]), {"sum_check": 8}),
    "wrong_totals_right_verdict": (
        changed("sum_check", "return totals,", "return None,"),
        {"sum_check": 5},
    ),
    "day_from_one": (
        invented("en", ["filtered_vs_smoothed/day_from_one"]),
        {"filtered_vs_smoothed": 6},
    ),
    "day_read_from_a_wrong_curve": (
        invented("en", ["filtered_vs_smoothed/filtered_calm"]),
        {"filtered_vs_smoothed": 7},
    ),
    "three_statements": (
        changed("smoothing_adds", '"a": False', '"a": True'),
        {"smoothing_adds": 5},
    ),
    "three_and_a_gap": (
        changed("smoothing_adds", '"a": False', '"a": None'),
        {"smoothing_adds": 5},
    ),
    "all_true": (changed("smoothing_adds", "False", "True"), {"smoothing_adds": 0}),
    "all_false": (changed("smoothing_adds", "True", "False"), {"smoothing_adds": 0}),
    "term_in_greek": (changed("terms", '"alpha"', '"α"'), {}),
    "one_term_wrong": (changed("terms", '"g"', '"e"'), {"terms": 8}),
    "two_terms_share": (changed("terms", '"g"', '"d"'), {"terms": 6}),
    "one_letter_for_all": (
        answering(
            terms="terms = dict.fromkeys(['alpha', 'beta', 'gamma', 'filtered', 'likelihood'], 'a')"
        ),
        {"terms": 0},
    ),
    "wrong_reason": (changed("why_differ", '"c"', '"a"'), {"why_differ": 9}),
    "hedged_reason": (changed("why_differ", '"c"', '"c) oder b) auch"'), {"why_differ": 9}),
    "flip_the_other_way": (
        changed("why_differ", "BIG, SMALL, SMALL", "BIG, BIG"),
        {"why_differ": 6},
    ),
    "flip_too_long": (changed("why_differ", "SMALL]", "0, 0, 0, 0, 0, 0]"), {"why_differ": 6}),
    "flip_of_eight": (changed("why_differ", "SMALL]", "0, 0, 0, 0, 0]"), {}),
}
CONSTANTS = [
    "0",
    "np.ones(len(args[0]))",
    "np.ones((len(args[-1]), len(args[0])))",
    "np.full(len(args[0]), 0.5)",
    "np.ones(len(args[0])), True",
    "np.zeros(len(args[0])), False",
    *(f"np.zeros(len(args[0])), np.ones(len(args[0])), {day}" for day in range(4)),
]


@pytest.fixture(scope="module")
def results():
    notebooks = SOLUTIONS | {name: notebook for name, (notebook, _) in CASES.items()}
    for n, value in enumerate(CONSTANTS):
        notebooks[f"constant{n}"] = with_cells(returning(value), data=BLANK)
    return mark_notebooks(notebooks)


def item(result, name):
    return result.items[ITEMS.index(name)]


@pytest.mark.parametrize("name", SOLUTIONS)
def test_right_solution_loses_nothing(results, name):
    assert (results[name].total, results[name].status) == (100, "ok"), results[name].items


@pytest.mark.parametrize("name", CASES)
def test_points(results, name):
    full = dict(zip(ITEMS, [15, 15, 15, 10, 10, 10, 10, 15], strict=True))
    assert {item.id: item.points for item in results[name].items} == full | CASES[name][1]


@pytest.mark.parametrize("n", range(len(CONSTANTS)))
def test_constant_earns_nothing(results, n):
    assert results[f"constant{n}"].total == 0


def test_follow_through_is_recorded(results):
    assert item(results["wrong_step"], "backward").lent == ["backward_step"]
    assert item(results["wrong_smoothing"], "filtered_vs_smoothed").lent == ["smoothed_stormy"]
    assert item(results["two_states_only"], "backward").lent == []


def test_second_mistake_is_named_through_the_first(results):
    assert item(results["two_mistakes"], "backward").mistake == "backward/todays_observation"


@pytest.mark.parametrize("name", ["two_states_only", "epsilon", "rounded", "always_false"])
def test_unknown_mistake_is_not_guessed(results, name):
    assert [item.mistake for item in results[name].items] == [None] * 8


def test_marks_are_the_saved_ones(tmp_path):
    notebooks = {f"right-{name}": notebook for name, notebook in SOLUTIONS.items()}
    notebooks |= {f"case-{name}": notebook for name, (notebook, _) in CASES.items()}
    notebooks |= {"mistake-" + m.id.replace("/", "-"): invented("en", [m.id]) for m in LAB.mistakes}
    saved = {name: marks for name, marks in SAVED_MARKS.items() if "mishap-" not in name}
    run = grade_files(
        tmp_path, {f"{name}.ipynb": notebooks[name] for name in saved}, "--rubric", OLD_RUBRIC
    )
    assert {name: as_saved(result) for name, result in run.results.items()} == saved
