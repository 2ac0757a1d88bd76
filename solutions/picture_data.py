"""Numbers for the notebook's pictures. `build` runs this and embeds only the result."""

import csv
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np


def picture_data(reference: ModuleType) -> dict[str, Any]:
    model = reference.pi, reference.A, reference.B
    futures = []
    for obs in ([0, 0, 0, 0, 0], [0, 1, 1, 1, 1]):
        alpha, beta = reference.forward(*model, obs), reference.backward(*model[1:], obs)
        filtered, smoothed, _ = reference.filtered_vs_smoothed(alpha, beta)
        futures.append({"obs": obs, "day_one": [round(filtered[0], 3), round(smoothed[0], 3)]})
    with Path(__file__).with_name("eurusd.csv").open(encoding="utf-8") as file:
        dates, rates = zip(*list(csv.reader(file))[1:], strict=True)
    prices = np.array(rates, float)
    moves = (abs(np.diff(prices) / prices[:-1]) > 0.0075).astype(int)
    tables = reference.forward(*model, moves), reference.backward(*model[1:], moves)
    return {
        "market_means": [round(x.mean(), 4) for x in reference.filtered_vs_smoothed(*tables)[:2]],
        "model": [part.tolist() for part in model],
        "obs": reference.obs.tolist(),
        "futures": futures,
        "dates": " ".join(dates),
        "rates": " ".join(rates),
    }
