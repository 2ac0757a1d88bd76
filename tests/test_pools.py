"""Every statement in the pools is proved true or false, by computation."""

import itertools

import numpy as np
import pytest
from classroom import LAB
from test_reference import probability

ref, POOLS = LAB.master.reference, LAB.editions.pools
SERIES = [s for days in range(2, 6) for s in itertools.product([0, 1], repeat=days)]
NO_MEMORY, ALTERNATING = np.array([[0.7, 0.3]] * 2), np.array([[0.1, 0.9], [0.8, 0.2]])
LASTING = np.array([[0.9, 0.1], [0, 1]])


def close(x, y):
    return np.allclose(x, y, rtol=1e-9, atol=0)


class Series:
    def __init__(self, obs, pi=ref.pi, A=ref.A, B=ref.B):
        self.obs, self.alpha = tuple(obs), ref.forward(np.array(pi), A, B, obs)
        self.beta = ref.backward(A, B, obs)
        self.filtered, self.smoothed, _ = ref.filtered_vs_smoothed(self.alpha, self.beta)
        self.totals, self.consistent = ref.sum_check(self.alpha, self.beta)
        self.revision = self.smoothed[0] - self.filtered[0]


def always(claim, **model):
    return all(claim(Series(obs, **model)) for obs in SERIES)


def agree(s):
    return close(s.filtered, s.smoothed)


def nightly(obs, day, evening, **model):
    return Series(obs[: evening + 1], **model).smoothed[day]


def mean_revision_after_a_big_move():
    weeks = [Series((1, tomorrow)) for tomorrow in (0, 1)]
    return np.average([s.revision for s in weeks], weights=[s.totals[0] for s in weeks])


def big_tomorrow(today):
    return Series((today, 1), A=NO_MEMORY).totals[0] / Series((today,), A=NO_MEMORY).totals[0]


def smoothed_with(s, beta):
    return ref.smoothed_stormy(s.alpha, beta)


STATEMENTS = {
    "beta_times_five": lambda: always(lambda s: close(smoothed_with(s, 5 * s.beta), s.smoothed)),
    "beta_plus_constant": lambda: always(
        lambda s: close(smoothed_with(s, s.beta + 0.1), s.smoothed)
    ),
    "beta_equal_emissions": lambda: all(
        always(lambda s: close(*s.beta.T), A=A, B=NO_MEMORY) for A in (ref.A, ALTERNATING, LASTING)
    ),
    "beta_equal_transitions": lambda: always(lambda s: close(s.beta, 1), A=NO_MEMORY),
    "beta_revealed": lambda: always(lambda s: s.beta[0, 1 - s.obs[0]] == 0, B=np.eye(2)),
    "beta_day_in_front": lambda: always(lambda s: close(Series((1, *s.obs)).beta[1:], s.beta)),
    "no_memory_agree": lambda: always(agree, A=NO_MEMORY),
    "no_memory_flat": lambda: always(lambda s: close(s.smoothed[1:], s.smoothed[1]), A=NO_MEMORY),
    "revealed_agree": lambda: always(agree, B=np.eye(2)),
    "filtered_day_in_front": lambda: always(
        lambda s: close(Series((1, *s.obs)).filtered[1:], s.filtered)
    ),
    "frozen_last": lambda: always(lambda s: close(s.smoothed, s.filtered[-1]), A=np.eye(2)),
    "frozen_agree": lambda: always(agree, A=np.eye(2)),
    "sum_appended": lambda: always(lambda s: s.totals[0] < Series(s.obs[:-1]).totals[0]),
    "sum_reordered": lambda: always(lambda s: close(s.totals, Series(sorted(s.obs)).totals)),
    "sum_over_series": lambda: close(sum(Series(s).totals[1] for s in SERIES if len(s) == 3), 1),
    "sum_doubled": lambda: not always(lambda s: ref.sum_check(s.alpha, 2 * s.beta)[1]),
    "sum_of_filtered": lambda: always(
        lambda s: all(np.diff(ref.sum_check(np.c_[1 - s.filtered, s.filtered], s.beta)[0]) > 0)
    ),
    "sum_proves_model": lambda: not Series([1] * 9, B=np.array([[0.99, 0.01]] * 2)).consistent,
    "big_raises_all": lambda: always(lambda s: all(Series((*s.obs, 1)).smoothed[:-1] > s.smoothed)),
    "big_makes_sure": lambda: max(Series([0] + [1] * n).smoothed[0] for n in range(200)) > 0.9,
    "big_in_any_model": lambda: Series((0, 1), A=ALTERNATING).revision > 0,
    "ruled_out": lambda: always(lambda s: s.filtered[0] == s.smoothed[0] == 0, pi=[1, 0]),
    "later_order": lambda: close(Series((0, 0, 1)).smoothed[0], Series((0, 1, 0)).smoothed[0]),
    "same_factor": lambda: always(
        lambda s: all(Series(s.obs, [1 - p, p]).revision * s.revision >= 0 for p in (0.01, 0.99))
    ),
    "nightly_is_filtering": lambda: always(lambda s: close(nightly(s.obs, 1, 1), s.filtered[1])),
    "nightly_is_final": lambda: close(nightly([0] * 5, 0, 3), nightly([0] * 5, 0, 4)),
    "nightly_is_honest": lambda: nightly((0, 1, 1, 0), 0, 2) == nightly((0, 1, 1, 1), 0, 2),
    "expected_revision": lambda: mean_revision_after_a_big_move() > 1e-12,
    "no_memory_honest": lambda: always(
        lambda s: close(s.smoothed[0], nightly(s.obs, 0, 0, A=NO_MEMORY)), A=NO_MEMORY
    ),
    "no_memory_forecast": lambda: big_tomorrow(1) > big_tomorrow(0) + 1e-12,
    "first_a": lambda: always(lambda s: all(abs(s.smoothed - 0.5) >= abs(s.filtered - 0.5) - 1e-9)),
    "first_b": lambda: always(
        lambda s: (
            close((t := Series(s.obs[:-1])).filtered, s.filtered[:-1])
            and not close(t.smoothed, s.smoothed[:-1])
        )
    ),
    "first_c": lambda: always(lambda s: close(s.filtered[-1], s.smoothed[-1])),
    "first_d": lambda: always(lambda s: close(s.smoothed[0], nightly(s.obs, 0, 0))),
}


@pytest.mark.parametrize("name", POOLS["statements"])
def test_statement(name):
    assert bool(STATEMENTS[name]()) == POOLS["statements"][name].is_true


def reasons():
    """For each option, whether all that it claims holds."""
    turn, other = (Series((0, second), A=ALTERNATING) for second in (1, 0))
    storm = Series([1] + [0] * 5, A=LASTING)
    holiday = Series((1, 2, 1), B=np.c_[ref.B, [1, 1]]).revision
    plain, worked = Series((1, 1)).revision, Series((0, 1, 1))
    one, two = (Series((0, 1), [1 - p, p]) for p in (0.4, 0.1))

    def odds_factor(s):
        return (1 / s.filtered[0] - 1) / (1 / s.smoothed[0] - 1)

    return {
        "alternating_0": turn.revision < 0 and turn.smoothed[1] > 0.5,
        "alternating_1": turn.revision < 0 and other.revision < 0,
        "alternating_2": turn.revision > 0,
        "alternating_3": abs(turn.revision) < 1e-9,
        "lasting_0": 0 < storm.smoothed[0] < 0.05,
        "lasting_1": storm.smoothed[0] == 0,
        "lasting_2": storm.revision > 0,
        "lasting_3": abs(storm.revision) < 1e-9,
        "holiday_0": 1e-9 < holiday < plain - 1e-9,
        "holiday_1": close(holiday, plain),
        "holiday_2": holiday > plain,
        "holiday_3": abs(holiday) < 1e-9,
        "two_analysts_0": close(odds_factor(one), odds_factor(two)) and odds_factor(one) > 1,
        "two_analysts_1": close(one.revision, two.revision),
        "two_analysts_2": close(one.smoothed[0], two.smoothed[0]),
        "two_analysts_3": close(one.filtered[0], two.filtered[0]),
        "first_a": not close(1 - worked.smoothed[0], 0.0297 / 0.06906),  # which A as it is gives
        "first_b": any(close(worked.smoothed[0], worked.filtered[:n].mean()) for n in (2, 3)),
        "first_c": worked.beta[0, 1] > worked.beta[0, 0],
        "first_d": close(worked.smoothed[0], Series((1, 1, 1)).smoothed[0]),
    }


def test_reasons():
    assert reasons() == {name: entry.is_true for name, entry in POOLS["reasons"].items()}


@pytest.mark.parametrize("name", POOLS["descriptions"])
def test_description(name):
    week, entry = (0, 1, 1, 0, 1), POOLS["descriptions"][name]

    def chance(parts):
        days = [[o] if ("past", "future")[t > 2] in parts else [0, 1] for t, o in enumerate(week)]
        state = (2, ref.STORMY) if "state" in parts else ()
        return sum(probability(ref.pi, ref.A, ref.B, o, *state) for o in itertools.product(*days))

    value, s = chance(entry.of + entry.given) / chance(entry.given), Series(week)
    terms = {"alpha": s.alpha[2, 1], "beta": s.beta[2, 1], "gamma": s.smoothed[2]}
    terms |= {"filtered": s.filtered[2], "likelihood": s.totals[0]}
    assert [term for term in terms if close(terms[term], value)] == [entry.term] * bool(entry.term)


@pytest.mark.parametrize("name", POOLS["target"])
def test_target_can_be_reached_but_hardly_guessed(name):
    entry = POOLS["target"][name]

    def passes(obs):
        s = Series(obs)
        return any(s.filtered[d - 1] > 0.5 > s.smoothed[d - 1] for d in entry.days if d <= len(obs))

    assert passes([getattr(ref, move) for move in entry.example])
    shares = [np.mean([*map(passes, itertools.product([0, 1], repeat=n))]) for n in range(1, 9)]
    assert (max(shares) < 0.1) != entry.retired


def test_any_edition_is_balanced():
    editions = [LAB.editions.named(f"term-{n}") for n in range(200)]
    for questions in [LAB.editions.questions(edition.draw) for edition in editions]:
        statements = questions["statements"].values()
        assert (sum(s.is_true for s in statements), len({s.goal for s in statements})) == (2, 4)
        assert sorted(r.is_true for r in questions["reasons"].values()) == [False] * 3 + [True]
        assert len({d.term for d in questions["descriptions"].values()}) == 6
    assert len({edition.code for edition in editions}) == 200
    keys = [LAB.editions.questions(each.draw)["statements"]["a"].is_true for each in editions]
    assert 70 < sum(keys) < 130
