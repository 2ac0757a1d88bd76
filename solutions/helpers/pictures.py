"""Pictures of the small examples."""

from typing import Any

import numpy as np

from grader.student.forms import Symbols
from grader.student.link import DATA, decimal
from grader.student.selfcheck import OPEN
from solutions.helpers.drawing import (
    BLUE,
    FILTERED,
    GREY,
    INK,
    ORANGE,
    SMOOTHED,
    CannotDraw,
    arrow,
    day_axis,
    figure,
    label,
    model,
    node,
    own,
    picture,
    probability_axis,
    tables,
    tag,
)

STATES = ("calm", "stormy")
LONGEST_SERIES = 500


@picture()
def show_two_futures() -> None:
    moves, verdicts = figure(8.5, 4.4, 2, 2, sharey="row", height_ratios=[1.6, 1])
    for future, above, below, title in zip(DATA["futures"], moves, verdicts, "12", strict=True):
        heights = [0.25 + 0.75 * o for o in future["obs"]]
        above.bar(range(1, 6), heights, 0.6, color=[INK] + [GREY] * 4)
        above.set_yticks([0.25, 1], [label("small"), label("big")])
        above.set(title=label("week", name=title), xlabel=label("day"), ylim=(0, 1.1))
        bars = below.barh([label("that_evening"), label("hindsight")], future["day_one"], 0.6)
        bars[0].set(facecolor=BLUE)
        bars[1].set(facecolor=ORANGE)
        below.bar_label(bars, [decimal(p) for p in future["day_one"]], padding=4)
        below.set_xticks([0, 0.5, 1], ["0", decimal(0.5, "g"), "1"])
        below.set(xlabel=label("p_day_one"), ylim=(1.5, -0.5))
    moves[0].set_ylabel(label("move"))


@picture()
def show_model() -> None:
    pi, A, B = model()
    axes = figure(7.5, 3.2)
    axes.set(xlim=(-1.1, 3), ylim=(-0.25, 1.45))
    axes.axis("off")
    states = [
        node(axes, 2 * i, 1, f"{label(STATES[i])}\nπ = {decimal(pi[i], 'g')}", i) for i in (0, 1)
    ]
    box = {"boxstyle": "square,pad=0.6", "fc": "#f2f2f2", "ec": GREY}
    moves = [
        axes.text(2 * k, 0, label(move), ha="center", va="center", color=INK, bbox=box)
        for k, move in enumerate(("small", "big"))
    ]
    for i, side in enumerate((-1, 1)):
        arrow(axes, states[i], states[1 - i], A[i, 1 - i], bend=-0.15)
        tag(axes, 1, 1 - 0.16 * side, decimal(A[i, 1 - i], "g"))
        loop = {"arrowstyle": "-|>", "color": GREY, "linewidth": 0.6 + 3 * A[i, i]}
        edge = 2 * i + 0.29 * side
        loop["connectionstyle"] = f"arc3,rad={-1.7 * side}"
        axes.annotate("", (edge, 0.89), (edge, 1.11), arrowprops=loop)
        tag(axes, edge + 0.33 * side, 1, decimal(A[i, i], "g"))
        for k in (0, 1):
            arrow(axes, states[i], moves[k], B[i, k])
            along = 0.5 if i == k else 0.33
            tag(axes, 2 * i + 2 * (k - i) * along, 1 - along, decimal(B[i, k], "g"))
    axes.text(-1.1, 1.33, label("hidden"), color=INK, style="italic")
    axes.text(-1.1, 0, label("observed"), color=INK, style="italic", va="center")


def draw_trellis(beta: Any, first_day: int) -> None:
    _, A, B = model()
    obs, days = DATA["obs"], range(first_day, len(DATA["obs"]) + 1)
    axes = figure(3.1 * len(days) + 0.5, 3.2)
    nodes = {
        (day, i): node(axes, day, -i, f"β = {decimal(row[i], '.3g')}", i)
        for day, row in zip(days, beta, strict=True)
        for i in (0, 1)
    }
    for day, i in nodes:
        for j in (0, 1) if day < days[-1] else ():
            factors = A[i, j], B[j, obs[day]]
            arrow(axes, nodes[day + 1, j], nodes[day, i], factors[0] * factors[1])
            along = 0.5 if i == j else 0.3
            tag(
                axes,
                day + along,
                -i + (i - j) * along,
                " · ".join(decimal(f, "g") for f in factors),
            )
    day_axis(axes, obs)
    axes.set_yticks([0, -1], [label(state) for state in STATES])
    axes.set(xlim=(first_day - 0.3, days[-1] + 0.3), ylim=(-1.3, 0.3), ylabel=label("state"))
    axes.set_title(label("trellis"), fontsize=11)


@picture("backward_step")
def show_step() -> None:
    _, A, B = model()
    last = np.array([1.0, 1.0])
    draw_trellis([own("backward_step", A, B, last, DATA["obs"][-1]), last], first_day=2)


@picture("backward")
def show_trellis() -> None:
    draw_trellis(tables(DATA["obs"])[1], first_day=1)


@picture("backward", "sum_check")
def show_sums() -> None:
    obs = [0, 1, 1, 1, 0, 1, 1, 1]
    alpha, beta = tables(obs)
    totals, consistent = own("sum_check", alpha, beta)
    days, axes = range(1, len(obs) + 1), figure(8, 3.6)
    axes.plot(days, list(map(sum, alpha)), "s--", color=BLUE, label="Σ α")
    axes.plot(days, list(map(sum, beta)), "^:", color=GREY, label="Σ β")
    axes.plot(days, totals, "o-", color=ORANGE, label=label("totals"))
    day_axis(axes, obs)
    axes.set(yscale="log", ylabel=label("log_sum"), title=f"consistent = {consistent}")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


@picture("backward", "filtered_vs_smoothed")
def show_revision(*series: Any) -> None:
    """Takes a list of observations, also without its brackets."""
    given = series[0] if len(series) == 1 and np.ndim(series[0]) else series
    if not (obs := Symbols(["SMALL", "BIG"], longest=LONGEST_SERIES).read(given)):
        raise CannotDraw(f"{OPEN} {label('needs_series', longest=LONGEST_SERIES)}")
    filtered, smoothed, day = own("filtered_vs_smoothed", *tables(obs))
    days, axes = range(1, len(obs) + 1), figure(8, 3.6)
    axes.plot(days, filtered, label=label("filtered"), **FILTERED)
    axes.plot(days, smoothed, label=label("smoothed"), **SMOOTHED)
    if len(obs) <= 12:  # in rows above the curves, where no line can cross them
        for height, curve, style in [(1.22, filtered, FILTERED), (1.11, smoothed, SMOOTHED)]:
            for t, value in zip(days, curve, strict=True):
                axes.text(t, height, decimal(value), ha="center", size=9, color=style["color"])
    ends = filtered[int(day)], smoothed[int(day)]
    revision = label("revision", day=int(day) + 1, size=decimal(max(ends) - min(ends)))
    axes.plot([day + 1] * 2, ends, color=INK, linewidth=3, zorder=1, label=revision)
    day_axis(axes, obs)
    probability_axis(axes)
    axes.set_ylim(-0.03, 1.32 if len(obs) <= 12 else 1.05)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
