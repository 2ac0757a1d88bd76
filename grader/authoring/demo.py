"""Makes invented submissions."""

import json
from collections.abc import Iterable

from grader.definition.cells import answered
from grader.definition.master import answer_cells
from grader.definition.mistakes import known_mistakes


def invented(language: str, mistakes: Iterable[str] = (), **answers: str | None) -> bytes:
    """A solved notebook, but for these mistakes and answers. None leaves an item blank."""
    cells = answer_cells(language)
    for mistake in known_mistakes():
        if mistake.id in mistakes:
            cells[mistake.item] = mistake.apply(cells[mistake.item])
    filled = {
        item: "\n".join(line for line in source.split("\n") if " SOLUTION" not in line)
        for item, source in (cells | answers).items()
        if source is not None
    }
    return json.dumps(answered(language, filled), ensure_ascii=False, indent=1).encode()


def blank(language: str) -> bytes:
    return invented(language, (), **dict.fromkeys(answer_cells()))


def demo_class() -> dict[str, bytes]:
    transposed = "backward_step/a_transposed"
    mixed_up = (
        'terms = {"alpha": "e", "beta": "b", "gamma": "f", "filtered": "a", "likelihood": "c"}'
    )
    hasty = 'smoothing_adds = {"a": True, "b": True, "c": True, "d": False}'
    averaging = 'why_differ = "b"\nflip = [SMALL, BIG, BIG]'
    endless = "def backward(A, B, obs):\n    t = len(obs)\n    while t > 0:\n        pass"
    typo = "def sum_check(alpha, beta)\n    return alpha, True"
    foreign = (
        "def smoothed_stormy(alpha, beta):\n    import stormkit\n    return stormkit.run(alpha)"
    )
    notebooks = {
        "anna-allesrichtig": invented("de"),
        "ben-bullseye": invented("en"),
        "carla-transponiert": invented("de", [transposed, "sum_check/absolute_tolerance"]),
        "dan-offbyone": invented(
            "en", ["backward/loop_one_short", "filtered_vs_smoothed/day_from_one"]
        ),
        "emil-eilig": invented("de", [transposed], terms=mixed_up, smoothing_adds=hasty),
        "fay-fairweather": invented(
            "en", [transposed, "smoothed_stormy/calm_column"], why_differ=averaging
        ),
        "gül-gestern": invented("de", ["backward/todays_observation"], why_differ=averaging),
        "hal-halfway": invented("en", sum_check=None, filtered_vs_smoothed=None, terms=mixed_up),
        "ida-endlos": invented("de", backward=endless),
        "joe-typo": invented("en", sum_check=typo),
        "kai-fremdpaket": invented("de", smoothed_stormy=foreign),
        "lea-leer": blank("de"),
        "max-cutoff": invented("en")[:5000],
    }
    return {f"{student}.ipynb": data for student, data in notebooks.items()}
