"""The verdict on day 1 as the future is uncovered."""

import base64
import io
from typing import Any

from grader.student.link import decimal
from solutions.helpers.drawing import (
    BLUE,
    SMOOTHED,
    day_axis,
    figure,
    label,
    own,
    picture,
    plt,
    probability_axis,
    tables,
)

SLIDER_SERIES = [0, 1, 1, 1, 1, 0, 1, 1]
_SHOW_FRAME = (
    "this.closest('div').querySelectorAll('img').forEach("
    "(image, n) => image.style.display = n == this.value ? 'block' : 'none')"
)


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
    frames = [_png(draw_hindsight(curves, later)) for later in range(last + 1)]
    images = "".join(
        f'<img src="data:image/png;base64,{frame}" alt="{label("known_days", count=n + 1)}" '
        f'width="850" style="display: {"none" if n else "block"}; max-width: 100%">'
        for n, frame in enumerate(frames)
    )
    # Plain HTML needs no kernel, so the slider still works when the notebook is opened again.
    slider = f'<input type="range" min="0" max="{last}" value="0" oninput="{_SHOW_FRAME}">'
    page = f"<div><label>{label('later_days')} {slider}</label>{images}</div>"
    from IPython.display import display

    display({"text/html": page, "image/png": frames[-1]}, raw=True)


def _png(drawn: Any) -> str:
    data = io.BytesIO()
    drawn.savefig(data, format="png", dpi=100)
    plt.close(drawn)
    return base64.b64encode(data.getvalue()).decode()
