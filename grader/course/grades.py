"""Gathers the results, the tutor's decisions and what the pages say about each item."""

from collections import defaultdict

from grader.course.decisions import apply_overrides
from grader.definition.lab import Item, Lab
from grader.definition.master import solution
from grader.outputs.pages import name_pages
from grader.records.results import ItemInfo, Override, Record, Result


def make_record(
    lab: Lab, platform: str, results: list[Result], overrides: list[Override], show_keys: bool
) -> Record:
    by_student = defaultdict(list)
    for override in overrides:
        by_student[override.student].append(override)
    for result in results:
        apply_overrides(result, by_student[result.student], lab.rubric)
    in_order = sorted(results, key=lambda result: (result.student.casefold(), result.student))
    name_pages(in_order)
    return Record(
        platform=platform,
        maximum=lab.rubric.maximum,
        items=[_item_info(item, show_keys) for item in lab.items],
        mistakes={mistake.id: mistake.says for item in lab.items for mistake in item.mistakes},
        overrides=overrides,
        results=in_order,
    )


def _item_info(item: Item, show_keys: bool) -> ItemInfo:
    checks = {check.name: check.title for check in item.checks if item.is_code}
    info = ItemInfo(item.id, item.rubric.points, item.rubric.title, checks, item.about.revisit)
    if show_keys:
        info.key, info.explanation = solution(item.id), item.about.explanation
    return info
