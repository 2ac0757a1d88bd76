"""Pictures of the exchange rate, from the reference rates of the European Central Bank."""

from typing import Any

import numpy as np

from grader.student.compare import compare, explain
from grader.student.link import DATA, decimal, lookup
from grader.student.selfcheck import OPEN, RIGHT, WRONG, say, verdict
from solutions.helpers.drawing import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    CannotDraw,
    figure,
    label,
    model,
    own,
    picture,
    probability_axis,
    tables,
)

BIG_MOVE = 0.0075
FOR_CURVES = ("backward", "filtered_vs_smoothed")


def market() -> tuple[Any, Any, Any, Any]:
    """For each day: date, rate, relative move, and observation."""
    dates = np.array(DATA["dates"].split(), "datetime64[D]")
    rates = np.array(DATA["rates"].split(), float)
    moves = np.diff(rates) / rates[:-1]
    return dates[1:], rates[1:], moves, (abs(moves) > BIG_MOVE).astype(int)


def market_curves(obs: Any) -> list[Any]:
    return [np.array(curve, float) for curve in own("filtered_vs_smoothed", *tables(obs))[:2]]


def checked_curves() -> list[Any]:
    """An answer can pass its self-check and still fail on numbers as tiny as these."""
    curves = market_curves(market()[3])
    agree = np.allclose([curve.mean() for curve in curves], DATA["market_means"], atol=1e-3)
    if not agree and all(verdict(name)[0] == RIGHT for name in FOR_CURVES):
        say(label("wrong_on_market"))
    return curves


def date_axis(axes: Any, dates: Any, months: list[int]) -> None:
    import matplotlib.dates

    axes.xaxis.set_major_locator(matplotlib.dates.MonthLocator(months))
    axes.xaxis.set_major_formatter(matplotlib.dates.DateFormatter("%m/%Y"))
    axes.set(xlabel=label("date"), xlim=(np.datetime64(dates[0], "M"), dates[-1]))


@picture(*FOR_CURVES)
def show_storms() -> None:
    dates, rates, _, _ = market()
    curves = checked_curves()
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
    date_axis(panels[-1], dates, months=[1, 5, 9])


@picture(*FOR_CURVES)
def show_trading() -> None:
    dates, _, moves, obs = market()
    curves, size = checked_curves(), 100 * abs(moves)
    panels = figure(10, 5.6, 2, 2, sharex=True, sharey=True)
    methods = [("smoothed", curves[1], ORANGE), ("filtered", curves[0], BLUE)]
    for row, (name, curve, colour) in zip(panels, methods, strict=True):
        timings = {"same_day": curve <= 0.5, "day_before": np.r_[True, curve[:-1] <= 0.5]}
        for axes, (timing, invested) in zip(row, timings.items(), strict=True):
            hit, dodged = invested & (obs == 1), ~invested & (obs == 1)
            axes.vlines(dates[hit], 0, size[hit], color=colour, label=label("invested"))
            axes.plot(dates[dodged], size[dodged], "x", color=GREY, ms=4, label=label("aside"))
            counts = {
                "hits": hit.sum(),
                "days": invested.sum(),
                "share": 100 * obs[invested].mean(),
            }
            gain = decimal(100 * (np.prod(1 + moves * invested) - 1), "+.1f")
            title = label(timing, name=label(name)) + "\n" + label("hits", gain=gain, **counts)
            axes.set_title(title, loc="left", fontsize=10)
            axes.legend(loc="upper left", fontsize=9)
        row[0].set(ylabel=label("move_percent"), ylim=(0, 5))
    for axes in panels[1]:
        date_axis(axes, dates, months=[1, 7])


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
    series = np.tile(market()[3], 3)
    try:
        if not callable(lookup("forward_scaled")):
            raise NotImplementedError
        result = own("forward_scaled", *model(), series)
    except NotImplementedError:
        raise CannotDraw(f"{OPEN} {label('needs', names='forward_scaled')}") from None
    except Exception as error:
        raise CannotDraw(f"{WRONG} {label('stops', error=repr(error))}") from None
    is_pair = isinstance(result, tuple | list) and len(result) == 2
    shapes = np.zeros((len(series), 2)), np.zeros(len(series))
    for mismatch in [compare(result, shapes, part) for part in ((0, 1) if is_pair else [None])]:
        if mismatch and mismatch.kind != "values":
            raise CannotDraw(f"{WRONG} {explain(mismatch, ['table', 'log_totals'], DATA['words'])}")
    table, logs = map(np.array, result)
    axes, obs, alpha = draw_underflow()
    axes.plot(range(1, len(obs) + 1), logs / np.log(10), "--", color=ORANGE, label="forward_scaled")
    axes.legend(loc="upper right")
    # Where the plain version still works, scaling must undo to it.
    agrees = not compare(table[:1000] * np.exp(logs[:1000, None]), alpha[:1000])
    is_right = agrees and np.allclose(list(map(sum, table)), 1) and np.isfinite(logs).all()
    say(f"{RIGHT} {label('repaired')}" if is_right else f"{WRONG} {label('not_repaired')}")
