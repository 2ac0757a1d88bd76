"""The instructor's report: the review page's views in one static file, without the forms."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from markupsafe import Markup, escape

from grader.common.words import printable
from grader.outputs.alike import like_answers
from grader.outputs.statistics import class_figures, what_failed
from grader.outputs.templating import environment
from grader.records.results import Copies, Gradesheet


def view_context(
    sheet: Gradesheet, link: Callable[[str], str], highlight: Callable[[str], Markup] = escape
) -> dict[str, Any]:
    """What views.html needs. `link` gives the address of a student's view."""
    labels = {info.id: f"{n}. {info.title.en}" for n, info in enumerate(sheet.items, 1)}
    leading_id = re.compile(rf"^({'|'.join(labels)})\b")

    def code(source: str, marked: Sequence[str] = ()) -> Markup:
        """With the lines set off that are among `marked`."""
        lines = zip(source.split("\n"), str(highlight(source)).split("\n"), strict=False)
        wanted = {line[:200] for line in marked if line}  # a failure quotes no more
        shown = (f"<mark>{html}</mark>" if t.strip()[:200] in wanted else html for t, html in lines)
        return Markup("\n".join(shown))

    def in_words(notes: Sequence[str]) -> str:
        return " ".join(leading_id.sub(lambda id: f"“{labels[id[1]]}”", note) for note in notes)

    return {
        "sheet": sheet,
        "link": link,
        "labels": labels,
        "code": code,
        "in_words": in_words,
        "what_failed": partial(what_failed, sheet=sheet),
    }


def report_page(sheet: Gradesheet, copies: list[Copies]) -> bytes:
    anchors = {result.student: f"#s{n}" for n, result in enumerate(sheet.results)}
    groups = [
        like_answers(
            (r for r in sheet.results if r.items and r.items[n].points < info.points),
            n,
            info.is_text,
        )
        for n, info in enumerate(sheet.items)
    ]
    page = environment().get_template("report.html")
    context = view_context(sheet, anchors.__getitem__)
    figures = class_figures(sheet, sheet.results)
    return printable(page.render(context, figures=figures, groups=groups, copies=copies)).encode()
