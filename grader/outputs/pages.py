"""The students' feedback, as a page and as text, and the instructor's report."""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from statistics import fmean, median
from typing import Any
from urllib.parse import quote

import jinja2

from grader.common.words import LANGUAGES, catalogue, number, printable
from grader.records.results import Gradesheet, Result

_BINS = 10
_FORBIDDEN = re.compile(
    r'[<>:"/\\|?*]|^[.\s~-]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE
)


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["quote"] = quote
    return environment.get_template(name)


def page_names(students: Iterable[str]) -> dict[str, str]:
    """Names that every file system takes, and keeps apart even if it ignores case."""
    encoding, taken, pages = sys.getfilesystemencoding(), set(), {}
    for student in students:
        stem = student.encode(encoding, "replace").decode(encoding)
        stem = _FORBIDDEN.sub("_", stem).encode()[:200].decode(errors="ignore")
        name, count = stem, 1
        while name.casefold() in taken:
            count += 1
            name = f"{stem}~{count}"
        taken.add(name.casefold())
        pages[student] = f"feedback/{name}.html"
    return pages


def _feedback(template: str, result: Result, sheet: Gradesheet) -> str:
    language = result.language or LANGUAGES[0]
    words = catalogue()["page"]

    def say(key: str, spoken: str = language, **details: Any) -> str:
        return words[key][spoken].format(**details)

    return printable(
        _template(template).render(
            result=result,
            sheet=sheet,
            items=list(zip(result.items, sheet.items, strict=False)),
            language=language,
            languages=LANGUAGES,
            say=say,
            number=partial(number, language=language),
        )
    )


def feedback_page(result: Result, sheet: Gradesheet) -> bytes:
    return _feedback("feedback.html", result, sheet).encode()


def feedback_text(result: Result, sheet: Gradesheet) -> str:
    return re.sub(r"\n +\n", "\n\n", _feedback("feedback.txt", result, sheet))


def report_page(sheet: Gradesheet) -> bytes:
    scored = [result for result in sheet.results if result.total is not None]
    totals = [result.total or 0.0 for result in scored]
    answers = [item for result in scored for item in result.items]
    bins = Counter(min(int(total / sheet.maximum * _BINS + 1e-9), _BINS - 1) for total in totals)
    page = _template("report.html").render(
        sheet=sheet,
        attention=[result for result in sheet.results if result.status != "ok"],
        scored=len(scored),
        mean=fmean(totals or [0]),
        median=median(totals or [0]),
        bins=[
            (n * sheet.maximum / _BINS, (n + 1) * sheet.maximum / _BINS, bins[n])
            for n in range(_BINS)
        ],
        means=[
            (info, fmean([result.items[n].points for result in scored] or [0]))
            for n, info in enumerate(sheet.items)
        ],
        mistakes=Counter(item.mistake for item in answers if item.mistake).most_common(),
        chosen=Counter(
            (item.id, option) for item in answers for option in item.chosen
        ).most_common(),
        number=number,
    )
    return printable(page).encode()
