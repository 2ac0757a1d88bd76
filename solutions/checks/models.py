"""The models that answers are tried on, and what is right for each."""

import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.checks import Text, reference

Table = NDArray[np.float64]
Public = dict[Text, Any]
DAY = Text("Tag {number} (Index {index})", "day {number} (index {index})")
FORMS_OF_A_CURVE = ["column", "row_count", "shifted", "reversed", "factor", "logarithms"]
LAB = reference(__file__)
STORMY = LAB.STORMY


class Case:
    def __init__(self, pi: Any, A: Any, B: Any, obs: Any) -> None:
        self.A, self.B, self.obs = np.array(A, float), np.array(B, float), np.array(obs)
        self.alpha = _portable(LAB.forward(np.array(pi), self.A, self.B, self.obs))
        self.beta = _portable(LAB.backward(self.A, self.B, self.obs))
        # By the definitions and not by the reference, which these values must be able to fail.
        likelihood = self.alpha[-1].sum()
        self.filtered = np.array([row[STORMY] / sum(row) for row in self.alpha])
        self.smoothed = self.alpha[:, STORMY] * self.beta[:, STORMY] / likelihood
        self.day = int(np.argmax(abs(self.smoothed - self.filtered)))
        if not np.allclose(np.vecdot(self.alpha, self.beta) / likelihood, 1, rtol=1e-9):
            raise ValueError("The reference's alpha and beta fail the check on the sum.")


def _portable(table: Table) -> Table:
    """Without the last bits, which differ between processors."""
    return np.array([[float(f"{value:.14g}") for value in row] for row in table])


def drawn(seed: int, states: int, symbols: int, days: int) -> Case:
    """A model without symmetries, whose states tend to last."""
    draw = random.Random(seed).random

    def rows(count: int, length: int, favour: float) -> Table:
        table = np.array([[0.1 + draw() for _ in range(length)] for _ in range(count)])
        table += favour * np.eye(count, length)
        shares: Table = table / table.sum(axis=1, keepdims=True)
        return shares

    pi, A, B = rows(1, states, 0)[0], rows(states, states, 2), rows(states, symbols, 1)
    return Case(pi, A, B, [int(draw() * symbols) for _ in range(days)])


def like(case: Case, pi: Any, obs: list[int]) -> Case:
    return Case(pi, case.A, case.B, obs)


# N ** T stays small wherever `backward` is called, so that a plain recursion will do.
ORDINARY = [
    like(drawn(1, 2, 2, 1), [0.35, 0.65], [1, 1, 1, 0, 0]),
    like(drawn(2, 2, 2, 1), [0.8, 0.2], [0, 0, 0, 1, 1, 1, 0, 1]),
    like(drawn(3, 2, 2, 1), [0.45, 0.55], [0, 1]),
]
MORE_STATES = [
    like(drawn(4, 3, 2, 1), [0.5, 0.2, 0.3], [1, 0, 0, 1, 1]),
    like(drawn(5, 4, 2, 1), [0.1, 0.3, 0.4, 0.2], [0, 1, 1, 1]),
]
MORE_SYMBOLS = [
    like(drawn(6, 2, 5, 1), [0.3, 0.7], [3, 4, 0, 2, 1, 3]),
    like(drawn(9, 2, 4, 1), [0.6, 0.4], [3, 3, 1]),  # some symbols never occur
]
ONE_DAY = [like(drawn(7, 2, 2, 1), [0.55, 0.45], [1])]
ZEROS = [Case([1, 0], [[0.65, 0.35], [0, 1]], [[0.75, 0.25], [0, 1]], [0, 1, 0, 1, 1])]
RARE = [
    Case(
        [0.7, 0.3],
        [[0.85, 0.15], [0.4, 0.6]],
        [[1 - 3e-9, 3e-9], [1 - 8e-8, 8e-8]],
        [0, 1, 1, 0, 1, 1],
    )
]
LONG = [drawn(8, 2, 2, 150)]

# A tick must mean full marks, so the public cases go as far as the graded ones in every respect.
_practice = Case([0.5, 0.5], [[0.7, 0.3], [0.1, 0.9]], [[0.8, 0.2], [0.4, 0.6]], [1, 0, 1, 0, 0])
PUBLIC_ORDINARY: Public = {
    Text("das Rechenbeispiel", "the worked example"): Case(LAB.pi, LAB.A, LAB.B, LAB.obs),
    Text("ein anderes Modell mit zwei Zuständen", "another model with two states"): _practice,
    Text("eine Reihe aus zwei Tagen", "a series of two days"): like(_practice, [0.5, 0.5], [1, 0]),
    Text("eine Reihe aus acht Tagen", "a series of eight days"): like(
        _practice, [0.97, 0.03], [0, 0, 0, 0, 1, 1, 1, 1]
    ),
}
PUBLIC_MORE_STATES: Public = {
    Text("ein Modell mit drei Zuständen", "a model with three states"): Case(
        [0.5, 0.3, 0.2],
        [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.1, 0.4, 0.5]],
        [[0.9, 0.1], [0.2, 0.8], [0.6, 0.4]],
        [0, 0, 1, 1],
    ),
    Text("ein Modell mit vier Zuständen", "a model with four states"): Case(
        [0.1, 0.2, 0.3, 0.4],
        [[0.7, 0.1, 0.1, 0.1], [0.1, 0.6, 0.2, 0.1], [0.2, 0.2, 0.5, 0.1], [0.1, 0.3, 0.2, 0.4]],
        [[0.9, 0.1], [0.2, 0.8], [0.6, 0.4], [0.5, 0.5]],
        [1, 1, 0, 1, 1],
    ),
}
PUBLIC_MORE_SYMBOLS: Public = {
    Text("ein Modell mit drei Symbolen", "a model with three symbols"): Case(
        [0.5, 0.5], _practice.A, [[0.6, 0.3, 0.1], [0.1, 0.4, 0.5]], [0, 2, 1]
    ),
    Text(
        "ein Modell mit fünf Symbolen, von denen nur drei vorkommen",
        "a model with five symbols, only three of which occur",
    ): Case(
        [0.5, 0.5],
        _practice.A,
        [[0.4, 0.3, 0.1, 0.15, 0.05], [0.1, 0.1, 0.2, 0.25, 0.35]],
        [0, 4, 3, 4],
    ),
}
PUBLIC_ONE_DAY: Public = {
    Text("eine Reihe aus nur einem Tag", "a series of just one day"): like(
        _practice, [0.5, 0.5], [0]
    )
}
PUBLIC_ZEROS: Public = {
    Text("ein Modell mit Nullen in A und B", "a model with zeros in A and B"): Case(
        [1, 0], [[0.8, 0.2], [0, 1]], [[0.6, 0.4], [0, 1]], [1, 1, 0, 1]
    )
}
PUBLIC_TINY: Public = {
    Text("ein Modell mit winzigen Wahrscheinlichkeiten", "a model with tiny probabilities"): Case(
        [0.5, 0.5], _practice.A, [[1 - 1e-11, 1e-11], [1 - 4e-11, 4e-11]], [1, 1, 1, 1, 1, 1]
    )
}
