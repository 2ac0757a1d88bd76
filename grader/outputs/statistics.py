"""What a lecturer wants to know of the class as a whole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from grader.records.results import Gradesheet, ItemInfo, ItemResult, Result

_BINS = 10


@dataclass(frozen=True)
class ItemFigures:
    info: ItemInfo
    mean: float
    failed: dict[str, float]  # for each check, the share of the class for whom it does not hold


@dataclass(frozen=True)
class Figures:
    scored: int
    mean: float
    median: float
    bins: list[tuple[float, float, int]]
    items: list[ItemFigures]
    failures: list[tuple[tuple[str, str], int]]  # by item and what went wrong, commonest first
    chosen: list[tuple[tuple[str, str], int]]


def class_figures(sheet: Gradesheet, results: Sequence[Result]) -> Figures:
    totals = [result.total for result in results if result.total is not None]
    bins = Counter(min(int(t / sheet.maximum * _BINS + 1e-9), _BINS - 1) for t in totals)
    step, marked = sheet.maximum / _BINS, [result.items for result in results if result.items]
    columns = [(info, [items[n] for items in marked]) for n, info in enumerate(sheet.items)]
    failures = Counter(
        (info.id, what_failed(item, info, sheet))
        for info, answers in columns
        for item in answers
        if False in item.checks.values()
    )
    chosen = Counter(
        (item.id, option) for items in marked for item in items for option in item.chosen
    )
    return Figures(
        len(totals),
        fmean(totals or [0]),
        median(totals or [0]),
        [(n * step, (n + 1) * step, bins[n]) for n in range(_BINS)],
        [item_figures(info, answers) for info, answers in columns],
        failures.most_common(),
        chosen.most_common(),
    )


def what_failed(item: ItemResult, info: ItemInfo, sheet: Gradesheet) -> str:
    """In English, and the same for all who fail in the same way."""
    if item.mistake in sheet.mistakes:
        return sheet.mistakes[item.mistake].en
    if item.slips:
        return " ".join(slip.gist for slip in item.slips)
    if item.failure and item.failure.kind != "values":
        return item.failure.gist or item.failure.text
    failed = [title.en for name, title in info.titles.items() if item.checks.get(name) is False]
    return f"Fails: {failed[0]}" if failed else ""


def item_figures(info: ItemInfo, answers: list[ItemResult]) -> ItemFigures:
    tried = [item.checks for item in answers if item.checks]
    failed = Counter(name for checks in tried for name, holds in checks.items() if not holds)
    mean = fmean([item.points for item in answers if not item.is_pending] or [0])
    return ItemFigures(info, mean, {name: failed[name] / (len(tried) or 1) for name in info.titles})
