"""Pictures of the exchange rate, from the reference rates of the European Central Bank."""

from typing import Any

import matplotlib.dates
import numpy as np

from grader.student.compare import compare
from grader.student.link import DATA, decimal, lookup
from grader.student.selfcheck import OPEN, RIGHT, WRONG
from solutions.helpers.drawing import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    figure,
    label,
    model,
    own,
    picture,
    probability_axis,
    tables,
)

BIG_MOVE = 0.0075


def market() -> tuple[Any, Any, Any, Any]:
    """For each day: date, rate, relative move, and observation."""
    dates = np.array(DATA["dates"].split(), "datetime64[D]")
    rates = np.array(DATA["rates"].split(), float)
    moves = np.diff(rates) / rates[:-1]
    return dates[1:], rates[1:], moves, (abs(moves) > BIG_MOVE).astype(int)


def market_curves(obs: Any) -> list[Any]:
    return [np.array(curve, float) for curve in own("filtered_vs_smoothed", *tables(obs))[:2]]


def date_axis(axes: Any, dates: Any) -> None:
    axes.xaxis.set_major_locator(matplotlib.dates.MonthLocator([1, 5, 9]))
    axes.xaxis.set_major_formatter(matplotlib.dates.DateFormatter("%m/%Y"))
    axes.set(xlabel=label("date"), xlim=(np.datetime64(dates[0], "M"), dates[-1]))


@picture("backward", "filtered_vs_smoothed")
def show_storms() -> None:
    dates, rates, _, obs = market()
    curves = market_curves(obs)
    top, *panels = figure(9, 6, 3, sharex=True, height_ratios=[1.5, 1, 1])
    top.plot(dates, rates, color=INK, linewidth=1)
    shade = {"transform": top.get_xaxis_transform(), "step": "post", "alpha": 0.3, "linewidth": 0}
    top.fill_between(dates, curves[1] > 0.5, color=ORANGE, label=label("shaded"), **shade)
    top.yaxis.set_major_formatter(lambda value, _: decimal(value))
    top.set_ylabel(label("rate"))
    top.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    top.set_title(label("source"), loc="right", fontsize=9)
    for axes, curve, name, colour in zip(
        panels, curves, ("filtered", "smoothed"), (BLUE, ORANGE), strict=True
    ):
        axes.fill_between(dates, curve, step="mid", color=colour, linewidth=0)
        switches = np.count_nonzero(np.diff(curve > 0.5))
        axes.set_title(label("switches", name=label(name), count=switches), loc="left", fontsize=11)
        probability_axis(axes)
    date_axis(panels[-1], dates)


@picture("backward", "filtered_vs_smoothed")
def show_trading() -> None:
    dates, _, moves, obs = market()
    filtered, smoothed = market_curves(obs)
    rules = [
        ("peeking", smoothed <= 0.5, ORANGE, "-"),
        ("honest", np.r_[True, filtered[:-1] <= 0.5], BLUE, "--"),
    ]
    *panels, wealth = figure(9, 6.4, 3, sharex=True)
    for axes, (name, invested, colour, line) in zip(panels, rules, strict=True):
        hit, dodged = invested & (obs == 1), ~invested & (obs == 1)
        size = 100 * abs(moves)
        axes.vlines(dates[hit], 0, size[hit], color=colour, label=label("suffered"))
        axes.plot(dates[dodged], size[dodged], "x", color=GREY, markersize=4, label=label("dodged"))
        counts = {"hits": hit.sum(), "days": invested.sum(), "share": 100 * obs[invested].mean()}
        axes.set_title(label("hits", name=label(name), **counts), loc="left", fontsize=11)
        axes.set(ylabel=label("move_percent"), ylim=(0, 5))
        axes.legend(loc="upper left")
        gain = 100 * (np.cumprod(1 + moves * invested) - 1)
        result = label("gain", name=label(name), percent=decimal(gain[-1], "+.1f"))
        wealth.plot(dates, gain, line, color=colour, linewidth=1.2, label=result)
    wealth.set_ylabel(label("return"))
    wealth.set_ylim(top=wealth.get_ylim()[1] + 10)
    wealth.legend(loc="upper left", ncols=2)
    date_axis(wealth, dates)


def draw_underflow() -> tuple[Any, Any, Any]:
    obs = np.tile(market()[3], 3)
    alpha = own("forward", *model(), obs)
    totals = np.array([sum(row) for row in alpha])
    alive = np.count_nonzero(totals)
    axes = figure(8, 3.4)
    height = np.log10(totals[:alive])
    axes.plot(range(1, alive + 1), height, color=BLUE, linewidth=4, label="forward")
    axes.plot(alive, height[-1], "X", color=INK, markersize=10, label=label("zero", day=alive + 1))
    axes.set(xlim=(0, len(obs)), ylim=(-540, 0), xlabel=label("day"), ylabel=label("log_total"))
    axes.legend(loc="upper right")
    return axes, obs, alpha


@picture()
def show_underflow() -> None:
    draw_underflow()


@picture()
def show_repair() -> None:
    try:
        if not callable(lookup("forward_scaled")):
            raise NotImplementedError
        table, logs = map(np.array, own("forward_scaled", *model(), np.tile(market()[3], 3)))
    except NotImplementedError:
        print(OPEN, label("needs", names="forward_scaled"))
        return
    axes, obs, alpha = draw_underflow()
    axes.plot(range(1, len(obs) + 1), logs / np.log(10), "--", color=ORANGE, label="forward_scaled")
    axes.legend(loc="upper right")
    # Where the plain version still works, scaling must undo to it.
    agrees = not compare(table[:1000] * np.exp(logs[:1000, None]), alpha[:1000])
    is_right = agrees and np.allclose(list(map(sum, table)), 1) and np.isfinite(logs).all()
    print(RIGHT if is_right else WRONG, label("repaired" if is_right else "not_repaired"))
