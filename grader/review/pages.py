"""The review page's screens."""

import getpass
from collections import Counter
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from flask import abort, request, url_for
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from grader.common.words import printable
from grader.course.decisions import shown
from grader.outputs.alike import Group, like_answers
from grader.outputs.pages import feedback_page
from grader.outputs.report import view_context
from grader.outputs.statistics import item_figures
from grader.outputs.templating import environment
from grader.records.record import CONFIRM, WITHDRAW
from grader.records.results import Result
from grader.review.actions import seen
from grader.review.live import Course
from grader.review.selection import groups_of, selected

TEMPLATES = Path(__file__).with_name("templates")
_GROUPS_A_PAGE = 25
_HIGHLIGHTED = 20_000  # characters; longer code is shown plain


def tutor() -> str:
    return " ".join(request.args.get("tutor", "").split())[:60] or getpass.getuser()


class Pages:
    """The screens for one request."""

    def __init__(self, course: Course, token: str) -> None:
        self.course = course
        self.grades = course.grades
        self.token = token
        self.results = selected(course, request.args)
        self.waiting = [result for result in self.results if result.reasons]

    def render(self, template: str, **details: Any) -> str:
        start = url_for("student", browse=1 if request.endpoint == "students" else None)
        context = view_context(self.course.sheet, lambda s: f"{start}&id={quote(s)}", _highlighted)
        groups = {name for each in self.grades.students.values() for name in groups_of(each)}
        action = request.args.get("saved")
        context |= {
            "page": self,
            "request": request,
            "url": url_for,
            "tutor": tutor(),
            "roster_groups": sorted(groups),
            "saved": [each for each in self.grades.record.decisions if each.action == action],
            "shown": shown,
            "error": "",
        }
        return printable(environment(TEMPLATES).get_template(template).render(context | details))

    def student(self, key: str, **details: Any) -> str:
        if key not in self.grades.students:
            abort(404, "There is no such student.")
        grade = self.grades.of(key)
        result = grade.result
        return self.render(
            "student.html",
            result=result,
            grade=grade,
            versions=self.grades.versions(result.same_as or key),
            feedback=feedback_page(result, self.course.sheet).decode() if result.page else "",
            seen=seen(self.grades, [key]),
            history=[each for each in self.grades.record.decisions if each.student == key],
            standing=self.grades.decided[key],
            previous=self.neighbour(key, -1),
            following=self.neighbour(key, 1),
            **details,
        )

    def neighbour(self, key: str, step: int) -> Result | None:
        """In the queue, if the tutor came from there; else in the class."""
        results = self.results if request.args.get("browse") else self.waiting
        others = [result for result in results if result.student != key][::step]
        here = key.casefold(), key
        beyond = (r for r in others if ((r.student.casefold(), r.student) > here) == (step > 0))
        return next(beyond, others[0] if others else None)

    def item(self, item_id: str, **details: Any) -> str:
        groups, index = self.groups(item_id), self._index(item_id)
        lab, answers = self.grades.lab, [each.items[index] for each in self.results if each.items]
        edition = lab.editions.named(lab.course_editions[0])
        start = max(0, request.args.get("start", 0, int))
        return self.render(
            "item.html",
            figures=item_figures(self.course.sheet.items[index], answers),
            groups=[
                (each, seen(self.grades, [result.student for result in each.results]))
                for each in groups[start : start + _GROUPS_A_PAGE]
            ],
            edition=edition,
            solution=self.grades.master(edition).solution(item_id),
            count=len(groups),
            starts=range(0, len(groups), _GROUPS_A_PAGE),
            start=start,
            **details,
        )

    def groups(self, item_id: str) -> list[Group]:
        index = self._index(item_id)
        return like_answers(self.results, index, self.course.sheet.items[index].is_text)

    @cached_property
    def comments(self) -> dict[str, list[tuple[str, str]]]:
        """For each item or kind, the comments given so far with their points, commonest first."""
        used = [d for d in self.grades.record.decisions if d.value not in (CONFIRM, WITHDRAW)]
        counts = Counter((each.item, each.comment, each.value) for each in used if each.comment)
        comments: dict[str, list[tuple[str, str]]] = {}
        for (item, comment, value), _ in counts.most_common(300):
            comments.setdefault(item, []).append((comment, value))
        return comments

    def _index(self, item_id: str) -> int:
        ids = [info.id for info in self.course.sheet.items]
        return ids.index(item_id) if item_id in ids else abort(404, "There is no such item.")


@lru_cache(maxsize=2000)
def _highlighted(code: str) -> Markup:
    if len(code) > _HIGHLIGHTED:
        return Markup.escape(code)
    return Markup(highlight(code, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)))
