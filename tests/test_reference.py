"""The reference functions and answer keys, against outside truth."""

import itertools

import numpy as np
import pytest
from classroom import LAB
from hmmlearn.hmm import CategoricalHMM
from numpy.testing import assert_allclose

from solutions.checks import models

ref = LAB.master.reference
MODEL = ref.pi, ref.A, ref.B


def tables(pi, A, B, obs):
    pi, A, B, obs = map(np.array, (pi, A, B, obs))
    return ref.forward(pi, A, B, obs), ref.backward(A, B, obs)


def curves(obs):
    return ref.filtered_vs_smoothed(*tables(*MODEL, obs))[:2]


def paths_with_weights(pi, A, B, obs):
    for path in itertools.product(range(len(pi)), repeat=len(obs)):
        steps = [A[i, j] for i, j in itertools.pairwise(path)]
        yield path, pi[path[0]] * np.prod(steps) * np.prod(B[path, obs])


def probability(pi, A, B, obs, day=0, state=None):
    """Of the observations, and of being in `state` on `day`."""
    return sum(w for path, w in paths_with_weights(pi, A, B, obs) if state in (None, path[day]))


def random_model(seed, days):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(2, 5, 2)
    pi, A, B = rng.dirichlet([1] * n), rng.dirichlet([1] * n, n), rng.dirichlet([1] * m, n)
    return pi, A, B, rng.integers(0, m, rng.integers(1, days))


def simulate(rng, days):
    states = [int(rng.random() < ref.pi[1])]
    for draw in rng.random(days - 1):
        states.append(int(draw < ref.A[states[-1], 1]))
    return np.array(states), (rng.random(days) < ref.B[states, 1]).astype(int)


def test_worked_example():
    alpha, beta = tables(*MODEL, ref.obs)
    assert_allclose(alpha, [[0.54, 0.12], [0.051, 0.105], [0.00669, 0.06237]])
    assert_allclose(beta, [[0.055, 0.328], [0.16, 0.58], [1, 1]])
    filtered, smoothed, day = ref.filtered_vs_smoothed(alpha, beta)
    assert_allclose(1 - filtered, [0.818182, 0.326923, 0.096872], atol=1e-6)
    assert_allclose(1 - smoothed, [0.430061, 0.118158, 0.096872], atol=1e-6)
    assert_allclose(smoothed - filtered, [0.39, 0.21, 0], atol=0.005)
    assert_allclose((alpha * beta)[0], [0.0297, 0.03936])
    totals, consistent = ref.sum_check(alpha, beta)
    assert_allclose(totals, [0.06906] * 3)
    assert (day, consistent) == (0, True)


def test_umbrella_world():
    model = [0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]]
    gamma = 1 - ref.smoothed_stormy(*tables(*model, [0, 0, 1, 0, 0]))
    assert_allclose(gamma, [0.8673, 0.8204, 0.3075, 0.8204, 0.8673], atol=5e-5)


def test_walk_shop_clean():
    model = [0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]]
    gamma = 1 - ref.smoothed_stormy(*tables(*model, [0, 1, 2]))
    assert_allclose(gamma, [0.231703, 0.624063, 0.863977], atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_equals_the_sum_over_all_paths(seed):
    pi, A, B, obs = random_model(seed, days=6)
    alpha, beta = tables(pi, A, B, obs)
    filtered, smoothed, day = ref.filtered_vs_smoothed(alpha, beta)
    likelihood = probability(pi, A, B, obs)
    assert_allclose(ref.sum_check(alpha, beta)[0], likelihood)
    for t in range(len(obs)):
        assert_allclose(smoothed[t], probability(pi, A, B, obs, t, 1) / likelihood)
        past = pi, A, B, obs[: t + 1]
        assert_allclose(filtered[t], probability(*past, t, 1) / probability(*past))
        if t + 1 < len(obs):
            assert_allclose(beta[t], [probability(row, A, B, obs[t + 1 :]) for row in A])
    assert abs(smoothed - filtered)[day] == abs(smoothed - filtered).max()


@pytest.mark.parametrize("seed", range(20))
def test_equals_hmmlearn(seed):
    pi, A, B, obs = random_model(seed, days=120)
    hmm = CategoricalHMM(len(pi), n_features=B.shape[1])
    hmm.startprob_, hmm.transmat_, hmm.emissionprob_ = pi, A, B
    alpha, beta = tables(pi, A, B, obs)
    assert_allclose(ref.smoothed_stormy(alpha, beta), hmm.predict_proba(obs[:, None])[:, 1])
    assert_allclose(np.log(ref.sum_check(alpha, beta)[0]), hmm.score(obs[:, None]))


def test_shortest_flips():
    def flips(obs):
        filtered, smoothed = curves(obs)
        return any((filtered > 0.5) & (smoothed < 0.5))

    series = [obs for days in range(1, 5) for obs in itertools.product([0, 1], repeat=days)]
    assert set(filter(flips, series)) == {(0, 1, 0, 0), (0, 0, 1, 0), (1, 1, 0, 0)}
    assert_allclose([curve[1] for curve in curves([0, 1, 0, 0])], [0.673, 0.428], atol=5e-4)


def test_no_series_for_flip_has_a_tie():
    series = [obs for days in range(1, 9) for obs in itertools.product([0, 1], repeat=days)]
    assert min(abs(np.array(curves(obs)) - 0.5).min() for obs in series) > 1e-6


def test_when_totals_become_tiny_and_vanish():
    rng = np.random.default_rng(0)
    totals = np.array([ref.forward(*MODEL, simulate(rng, 1700)[1]).sum(1) for _ in range(60)])
    assert np.median((totals >= 1e-8).sum(1)) + 1 == pytest.approx(28, abs=6)
    lifetimes = (totals > 0).sum(1)
    assert 1150 < lifetimes.min() < 1370 < lifetimes.max() < 1500


def test_smoothing_is_right_more_often():
    rng, hits = np.random.default_rng(0), []
    for _ in range(200):
        states, obs = simulate(rng, 1000)
        hits.append([np.mean((curve > 0.5) == states) for curve in curves(obs)])
    assert_allclose(np.mean(hits, axis=0), [0.835, 0.875], atol=0.005)


def test_graded_cases_are_fair():
    short = models.ORDINARY + models.MORE_STATES + models.MORE_SYMBOLS + models.ZEROS + models.RARE
    for case in short:
        assert len(case.A) ** len(case.obs) <= 5000
        assert not np.allclose(case.A, case.A.T)
        assert list(case.obs) != list(case.obs[::-1])
    for case in models.ORDINARY + models.MORE_STATES + models.ZEROS + models.LONG:
        *_, second, largest = sorted(abs(case.smoothed - case.filtered))
        assert largest - second > 1e-4
        assert case.alpha[-1].sum() > 1e-100
    assert len({case.day for case in models.ORDINARY}) > 1
