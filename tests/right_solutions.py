"""Right answers as different people would write them. None may lose a point."""

RIGHT_SOLUTIONS = {
    "backward_step": {
        "loops": """
def backward_step(A, B, beta_next, obs_next):
    beta = np.zeros(len(A))
    for i in range(len(A)):
        for j in range(len(A)):
            beta[i] += A[i, j] * B[j, obs_next] * beta_next[j]
    return beta""",
        "lists": """
def backward_step(A, B, beta_next, obs_next):
    return [sum(a * B[j][obs_next] * beta_next[j] for j, a in enumerate(row)) for row in A]""",
        "einsum": """
def backward_step(T, E, later, symbol):
    return np.einsum("ij,j,j->i", T, E[:, symbol], later)""",
        "diagonal": "backward_step = lambda A, B, b, o: A.dot(np.diag(B.T[o])).dot(b)",
        "in_place": """
def backward_step(A, B, beta_next, obs_next):
    beta_next *= B[:, obs_next]
    return A @ beta_next""",
        "fractions": """
from fractions import Fraction as F
def backward_step(A, B, beta_next, obs_next):
    n = range(len(A))
    return tuple(sum(F(A[i, j]) * F(B[j, obs_next]) * F(beta_next[j]) for j in n) for i in n)""",
        "raise_left_below": """
def backward_step(A, B, beta_next, obs_next):
    assert isinstance(obs_next, int)
    return (A * B[:, obs_next] * beta_next).sum(1)
    raise NotImplementedError""",
        "annotated": """
def backward_step(A: NDArray, B: NDArray, beta_next: NDArray, obs_next: int, *, loud=False):
    return np.matmul(A * B[:, obs_next], beta_next)""",
    },
    "backward": {
        "plain_recursion": """
def backward(A, B, obs):
    def beta(t, i):
        if t == len(obs) - 1:
            return 1
        return sum(A[i, j] * B[j, obs[t + 1]] * beta(t + 1, j) for j in range(len(A)))
    return [[beta(t, i) for i in range(len(A))] for t in range(len(obs))]""",
        "recursion_on_the_rest": """
def backward(A, B, obs):
    if obs.size == 1:
        return np.ones((1, A.shape[0]))
    rest = backward(A, B, obs[1:])
    return np.vstack([backward_step(A, B, rest[0], obs[1]), rest])""",
        "log_space": """
def backward(A, B, obs):
    log = np.zeros((len(obs), len(A)))
    for t in reversed(range(len(obs) - 1)):
        log[t] = np.logaddexp.reduce(np.log(A) + np.log(B[:, obs[t + 1]]) + log[t + 1], axis=1)
    return np.exp(log)""",
        "keywords_and_insert": """
def backward(A, B, obs):
    rows = [np.ones(len(A))]
    for o in obs[:0:-1]:
        rows.insert(0, backward_step(A=A, B=B, beta_next=rows[0], obs_next=o))
    return rows""",
        "accumulate": """
import itertools
def backward(A, B, obs):
    step = lambda beta, o: backward_step(A, B, beta, o)
    return list(itertools.accumulate(obs[:0:-1], step, initial=[1.0] * len(A)))[::-1]""",
        "transposed_table": """
def backward(trans, emit, seq):
    table = np.empty((len(trans), len(seq)))
    table[:, -1] = 1
    t = len(seq) - 1
    while t:
        table[:, t - 1] = trans @ (emit[:, seq[t]] * table[:, t])
        t -= 1
    seq[:] = 0
    return table.T""",
        "threads": """
from concurrent.futures import ThreadPoolExecutor
def backward(A, B, obs):
    def row(t):
        product = np.eye(len(A))
        for o in obs[t + 1:]:
            product = product @ (A * B[:, o])
        return product.sum(axis=1)
    with ThreadPoolExecutor(2) as pool:
        return np.array(list(pool.map(row, range(len(obs)))))""",
    },
    "smoothed_stormy": {
        "by_likelihood": "def smoothed_stormy(a, b):\n    return a[:, 1] * b[:, 1] / a[-1].sum()",
        "complement": """
def smoothed_stormy(alpha, beta):
    gamma = alpha * beta / np.sum(alpha * beta, axis=1, keepdims=True)
    return 1 - np.delete(gamma, STORMY, axis=1).sum(axis=1)""",
        "helper_below": """
def smoothed_stormy(alpha, beta):
    return [share(a, b) for a, b in zip(alpha, beta)]
def share(a, b):
    return a[STORMY] * b[STORMY] / np.dot(a, b)""",
        "log_space": """
def smoothed_stormy(alpha, beta):
    log = np.log(alpha) + np.log(beta)
    return np.exp(log[:, 1] - np.logaddexp.reduce(log, axis=1))""",
        "in_place": """
def smoothed_stormy(alpha, beta):
    alpha *= beta
    alpha /= alpha.sum(1)[:, None]
    return alpha.T[1]""",
        "through_sum_check": """
def smoothed_stormy(alpha, beta):
    return (alpha * beta)[:, 1] / sum_check(alpha, beta)[0]""",
    },
    "sum_check": {
        "math": """
import math
def sum_check(alpha, beta):
    totals = [math.fsum(a * b) for a, b in zip(alpha, beta)]
    return [totals, all(math.isclose(x, totals[0]) for x in totals)]""",
        "ratio": """
def sum_check(alpha, beta):
    totals = np.einsum("ti,ti->t", alpha, beta)
    return totals, np.allclose(totals / totals[0], 1)""",
        "strict_spread": """
def sum_check(alpha, beta):
    totals = np.diag(alpha @ beta.T)
    return totals, np.ptp(totals) <= 1e-12 * totals.max()""",
        "lax_logarithms": """
def sum_check(alpha, beta):
    totals = np.sum(alpha * beta, -1)
    return totals, int(np.all(abs(np.diff(np.log(totals))) < 5e-3))""",
        "deviation": """
def sum_check(alpha, beta):
    totals = sum((alpha * beta).T)
    return totals, totals.std() / totals.mean() < 1e-3""",
    },
    "filtered_vs_smoothed": {
        "named_tuple": """
from collections import namedtuple
Curves = namedtuple("Curves", "filtered smoothed day")
def filtered_vs_smoothed(alpha, beta):
    f, s = smoothed_stormy(alpha, np.ones_like(beta)), smoothed_stormy(alpha, beta)
    return Curves(f, s, np.argmax((f - s) ** 2))""",
        "lists": """
def filtered_vs_smoothed(alpha, beta):
    f = [row[1] / sum(row) for row in alpha.tolist()]
    s = list(smoothed_stormy(alpha, beta))
    return [f, s, max(range(len(f)), key=lambda t: abs(f[t] - s[t]))]""",
        "plotting": """
import matplotlib.pyplot as plt
def filtered_vs_smoothed(alpha, beta):
    f, s = (alpha.T / alpha.sum(1))[1], smoothed_stormy(alpha, beta)
    figure, (left, right) = plt.subplots(1, 2)
    left.plot(f)
    plt.show()
    return f, s, np.argsort(abs(f - s))[-1]""",
        "plotting_three": """
from matplotlib.pyplot import subplots
def filtered_vs_smoothed(alpha, beta):
    f, s = alpha[:, 1] / alpha.sum(1), smoothed_stormy(alpha, beta)
    _, (a, b, c) = subplots(3)
    [line] = a.plot(abs(f - s))
    return f, s, line.get_ydata().argmax()""",
        "pylab": """
from pylab import argmax, plot
def filtered_vs_smoothed(alpha, beta):
    f, s = alpha[:, 1] / alpha.sum(1), smoothed_stormy(alpha, beta)
    plot(f)
    return f, s, argmax(abs(f - s))""",
        "class": """
class Comparison:
    def __call__(self, alpha, beta):
        f = alpha[:, 1] / np.linalg.norm(alpha, 1, axis=1)
        s = smoothed_stormy(alpha, beta)
        return f, s, abs(s - f).argmax()
filtered_vs_smoothed = Comparison()""",
    },
    "why_differ": {
        "search": """
import itertools
why_differ = "c"
for series in itertools.product([SMALL, BIG], repeat=5):
    series = np.array(series)
    f, s, _ = filtered_vs_smoothed(forward(pi, A, B, series), backward(A, B, series))
    if any((f > 0.5) & (s < 0.5)):
        flip = series
        break""",
    },
}
