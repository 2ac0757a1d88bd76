"""The students' feedback, as a page and as text."""

import re
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

from grader.common.words import LANGUAGES, catalogue, number, printable
from grader.outputs.templating import environment
from grader.records.results import Gradesheet, Result

_FORBIDDEN = re.compile(
    r'[<>:"/\\|?*]|^[.\s~-]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE
)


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
    """In both languages, if the notebook could not be read and so the student's is unknown."""
    words = catalogue()["page"]

    def say(language: str, key: str, **details: Any) -> str:
        return words[key][language].format(**details)

    languages = [result.language] if result.language else LANGUAGES
    return printable(
        environment()
        .get_template(template)
        .render(
            result=result,
            sheet=sheet,
            items=list(zip(result.items, sheet.items, strict=False)),
            versions=[
                (each, partial(say, each), partial(number, language=each)) for each in languages
            ],
        )
    )


def feedback_page(result: Result, sheet: Gradesheet) -> bytes:
    return _feedback("feedback.html", result, sheet).encode()


def feedback_text(result: Result, sheet: Gradesheet) -> str:
    return re.sub(r"\n +\n", "\n\n", _feedback("feedback.txt", result, sheet))
