"""The verdict on day 1 as the future is uncovered."""

import base64
import functools
import io
from typing import Any

import matplotlib.pyplot as plt

from grader.student.link import decimal
from solutions.helpers.drawing import (
    BLUE,
    SMOOTHED,
    STYLE,
    day_axis,
    figure,
    label,
    own,
    picture,
    probability_axis,
    tables,
)

SLIDER_SERIES = [0, 1, 1, 1, 1, 0, 1, 1]


def draw_hindsight(curves: list[Any], later: int) -> Any:
    week, verdict = figure(8.5, 3.4, 1, 2, width_ratios=[1.7, 1], sharey=True)
    week.plot(range(1, later + 2), curves[later], **SMOOTHED)
    week.plot(1, curves[later][0], "o", color=SMOOTHED["color"], markersize=14, fillstyle="none")
    day_axis(week, SLIDER_SERIES, known=later + 1)
    week.set_title(label("known_days", count=later + 1), fontsize=11)
    verdict.axhline(curves[0][0], color=BLUE, linestyle="--", label=label("filtered"))
    day_one = [curve[0] for curve in curves[: later + 1]]
    verdict.plot(day_one, label=label("smoothed"), **SMOOTHED)
    verdict.set(
        xlim=(-0.5, len(curves) - 0.5), xticks=range(len(curves)), xlabel=label("later_days")
    )
    verdict.set_title(label("verdict", p=decimal(day_one[-1])), fontsize=11)
    verdict.legend(loc="upper left")
    probability_axis(verdict)
    probability_axis(week)
    verdict.set_ylabel("")
    return week.figure


@picture("backward", "smoothed_stormy")
def show_slider() -> None:
    last = len(SLIDER_SERIES) - 1
    curves = [own("smoothed_stormy", *tables(SLIDER_SERIES[: n + 1])) for n in range(last + 1)]
    try:
        import ipywidgets
        from IPython.display import display
    except ImportError:
        draw_hindsight(curves, last)
        return

    @functools.cache
    def frame(later: int) -> bytes:
        with plt.rc_context(STYLE), plt.ioff():
            drawn, png = draw_hindsight(curves, later), io.BytesIO()
            drawn.savefig(png, format="png", dpi=100)
        plt.close(drawn)
        return png.getvalue()

    image = ipywidgets.Image(value=frame(0), layout={"width": "850px", "max_width": "100%"})
    slider = ipywidgets.IntSlider(0, 0, last, description=label("later_days"))
    slider.style.description_width = "initial"
    slider.observe(lambda change: setattr(image, "value", frame(change["new"])), "value")
    # A front end that cannot show widgets falls back on the still picture.
    still = {"image/png": base64.b64encode(frame(last)).decode()}
    display(ipywidgets.VBox([slider, image])._repr_mimebundle_() | still, raw=True)
