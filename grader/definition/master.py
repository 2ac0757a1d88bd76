"""The master: a Jinja template of the notebook, with the reference solutions in it."""

import ast
import re
import textwrap
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import jinja2

from grader.common.decoding import decode
from grader.common.errors import Refusal, authors_errors
from grader.common.words import LANGUAGES
from grader.definition.editions import Questions

# Jinja's usual braces would clash with LaTeX.
_jinja = jinja2.Environment(
    variable_start_string="<<",
    variable_end_string=">>",
    block_start_string="%%",
    block_end_string="\n",
    comment_start_string="<#",
    comment_end_string="#>",
    undefined=jinja2.StrictUndefined,
)
_CELL = re.compile(r'^```python (?:given=true|answer="(\w+)") *\n(.*?)\n```$', re.M | re.DOTALL)
_TEXT_CELL = re.compile(
    r'^<!-- #region answer="(\w+)" -->\n(.*?)\n<!-- #endregion', re.M | re.DOTALL
)
SOLUTION = re.compile(r"BEGIN SOLUTION\n(.*?)\n *### END SOLUTION", re.DOTALL)


class Master:
    """As it reads with these questions."""

    def __init__(self, path: Path, questions: Questions) -> None:
        self.path = path
        self.questions = questions
        self.text = decode(path.read_bytes()).replace("\r\n", "\n")
        self.given = dict.fromkeys(LANGUAGES, "")  # the set-up cell, in each language
        self.answers: dict[str, dict[str, str]] = {language: {} for language in LANGUAGES}
        self.reference = ModuleType("reference")  # what those cells define
        vars(self.reference).update(questions=questions)
        # Picked out by pattern, so that grading waits neither for the prose nor for jupytext.
        cells = [*_CELL.finditer(self.text), *_TEXT_CELL.finditer(self.text)]
        self.texts = {cell[1] for cell in cells if cell.re is _TEXT_CELL}  # items answered in prose
        for cell in sorted(cells, key=re.Match.start):
            self._add_cell(cell[1], self.render(cell[2], cell.start(2)))

    def _add_cell(self, item: str | None, sources: dict[str, str]) -> None:
        if item in self.answers["en"] or (not item and self.given["en"]):
            raise Refusal(f"{self.path}: the cell {item or 'given'} stands twice; remove one.")
        if item and not all(map(SOLUTION.search, sources.values())):
            raise Refusal(
                f"{self.path}: put the solution of {item} between the lines "
                "### BEGIN SOLUTION and ### END SOLUTION."
            )
        for language, source in sources.items():
            if item:
                self.answers[language][item] = source
            else:
                self.given[language] = source
        if item in self.texts:
            return
        with authors_errors(self.path.parent):
            place = f"{self.path}, cell {item or 'given'}"
            exec(compile(sources["en"], place, "exec"), vars(self.reference))

    def render(self, text: str, start: int = 0, **variables: Any) -> dict[str, str]:
        """The master's `text`, which begins at the offset `start`, in each language."""
        try:
            template = _jinja.from_string(text)
            variables["questions"] = self.questions
            return {
                lang: template.render(variables, de=lang == "de", show=partial(self._show, lang))
                for lang in LANGUAGES
            }
        except jinja2.TemplateSyntaxError as error:
            line = self.text.count("\n", 0, start) + error.lineno
            raise Refusal(f"{self.path}, line {line}: {error.message}") from error
        except (jinja2.TemplateError, TypeError) as error:
            raise Refusal(f"{self.path}: {error}") from error

    def _show(self, language: str, pool: str) -> str:
        """In the very form in which a hand-in's questions are recognised."""
        if pool not in self.questions:
            raise Refusal(f"{self.path} shows {pool}, which editions.py does not draw.")
        texts = {k: getattr(entry, language) for k, entry in self.questions[pool].items()}
        lines = [f"- **{letter})** {text}" for letter, text in texts.items()]
        return "\n".join(lines) if len(lines) > 1 else f"> {texts['a']}"

    def solution(self, item: str) -> str:
        """The lines that the hand-out leaves blank."""
        return textwrap.dedent("\n".join(SOLUTION.findall(self.answers["en"][item])))

    def assigned_names(self, item: str) -> list[str]:
        statements = ast.parse(self.answers["en"][item]).body
        return [ast.unparse(each.targets[0]) for each in statements if isinstance(each, ast.Assign)]
