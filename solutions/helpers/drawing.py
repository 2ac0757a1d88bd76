"""What the pictures share: colours, axes, and the answers that they need."""

import functools
import importlib
import io
import os
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from typing import Any

import numpy as np

from grader.student.link import DATA, TIME_LIMIT, TimeIsUp, call, decimal, word
from grader.student.selfcheck import OPEN, RIGHT, say, verdict

plt: Any = None
with suppress(ImportError):  # the self-checks work without it
    plt = importlib.import_module("matplotlib.pyplot")

# From the palette of Okabe and Ito. Curves differ in their line style too.
BLUE, ORANGE, GREY, INK = "#0072B2", "#D55E00", "#8a8a8a", "#222222"
STATE_FILLS = ["#dcebf5", "#fbe3d2"]
FILTERED: dict[str, Any] = {"color": BLUE, "linestyle": "--", "marker": "s"}
SMOOTHED: dict[str, Any] = {"color": ORANGE, "linestyle": "-", "marker": "o"}
STYLE: Any = {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}


class CannotDraw(Exception):
    """Its text says why, to the student."""


def label(key: str, /, **details: Any) -> str:
    return word("picture", key, **details)


def picture(*needs: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Draw from the student's own functions, or say in a line which are still needed."""

    def decorate(draw: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(draw)
        def guarded(*args: Any) -> None:
            if os.environ.get("NBGRADER_EXECUTION") == "autograde":
                return  # nobody is watching
            if plt is None:
                say(label("needs_matplotlib"))
                return
            marks = {name: verdict(name)[0] for name in needs}
            if missing := [name for name in needs if marks[name] == OPEN]:
                say(OPEN + " " + label("needs", names=", ".join(missing)))
                return
            wrong = ", ".join(name for name in needs if marks[name] != RIGHT)
            before = set(plt.get_fignums())
            try:
                with plt.rc_context(STYLE):
                    draw(*args)
                    if wrong:
                        say(label("not_right", names=wrong))
                    plt.show()
            except (Exception, SystemExit, TimeIsUp) as error:
                for number in set(plt.get_fignums()) - before:
                    plt.close(number)
                if isinstance(error, CannotDraw):
                    say(str(error))
                elif wrong:
                    say(OPEN + " " + label("needs_right", names=wrong))
                elif isinstance(error, TimeIsUp | RecursionError):
                    say(OPEN + " " + label("too_slow", seconds=f"{TIME_LIMIT:g}"))
                else:
                    say(OPEN + " " + label("fails", error=f"{type(error).__name__}: {error}"))

        return guarded

    return decorate


def model() -> list[Any]:
    return [np.array(part) for part in DATA["model"]]


def own(function: str, /, *args: Any) -> Any:
    with redirect_stdout(io.StringIO()):
        return call(function, *args)


def tables(obs: Sequence[int]) -> tuple[Any, Any]:
    """Alpha, and the student's beta."""
    pi, A, B = model()
    series = np.array(obs)
    return own("forward", pi, A, B, series), np.array(own("backward", A, B, series), float)


def figure(width: float, height: float, rows: int = 1, columns: int = 1, **options: Any) -> Any:
    return plt.subplots(rows, columns, figsize=(width, height), layout="constrained", **options)[1]


def day_axis(axes: Any, obs: Sequence[int], known: int | None = None) -> None:
    """Days along the bottom, each with its observation or a question mark."""
    moves = [label(("small", "big")[o]) for o in obs[:known]] + ["?"] * len(obs)
    days = range(1, len(obs) + 1)
    if len(obs) <= 16:
        axes.set_xticks(days, [f"{day}\n{moves[day - 1]}" for day in days])
    else:
        axes.locator_params("x", integer=True)
    axes.set(xlim=(0.5, len(obs) + 0.5), xlabel=label("day_and_move"))


def probability_axis(axes: Any) -> None:
    axes.axhline(0.5, color=GREY, linewidth=0.7, zorder=0)
    axes.set_yticks([0, 0.5, 1], ["0", decimal(0.5, "g"), "1"])
    axes.set(ylim=(-0.03, 1.05), ylabel=label("p_stormy"))


def node(axes: Any, x: float, y: float, text: str, state: int) -> Any:
    box = {"boxstyle": "round,pad=0.6", "fc": STATE_FILLS[state], "ec": (BLUE, ORANGE)[state]}
    return axes.text(x, y, text, ha="center", va="center", color=INK, bbox=box)


def arrow(axes: Any, start: Any, end: Any, weight: float, bend: float = 0) -> None:
    """Between two nodes; the likelier, the thicker."""
    style = {
        "arrowstyle": "-|>",
        "color": GREY,
        "linewidth": 0.6 + 3 * weight,
        "connectionstyle": f"arc3,rad={bend}",
        "patchA": start.get_bbox_patch(),
        "patchB": end.get_bbox_patch(),
        "mutation_scale": 16,
    }
    axes.annotate("", end.get_position(), start.get_position(), arrowprops=style)


def tag(axes: Any, x: float, y: float, text: str) -> None:
    box = {"fc": "white", "ec": "none", "pad": 1.5}
    axes.text(x, y, text, ha="center", va="center", color=INK, bbox=box, zorder=5)
