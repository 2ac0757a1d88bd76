"""The master's template language, and the reference solutions in it."""

import ast
import re
import textwrap
from functools import cache
from types import ModuleType
from typing import Any

import jinja2

from grader.common.errors import Refusal
from grader.definition import paths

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
_CELL = re.compile(
    r'^```python (?:given=true|answer="(\w+)")\n(.*?)\n```$', re.MULTILINE | re.DOTALL
)


def render(text: str, language: str, **variables: Any) -> str:
    try:
        return _template(text).render(de=language == "de", **variables)
    except jinja2.TemplateError as error:
        raise Refusal(f"{paths.MASTER}, line {getattr(error, 'lineno', '?')}: {error}") from error


@cache
def _template(text: str) -> jinja2.Template:
    return _jinja.from_string(text)


@cache
def _cells(language: str) -> dict[str, str]:
    """Picked out by pattern, because grading should not wait for the prose or for jupytext."""
    found = _CELL.findall(paths.MASTER.read_text("utf-8"))
    return {item: render(source, language) for item, source in found}


def given_cell(language: str = "en") -> str:
    return _cells(language)[""]


def answer_cells(language: str = "en") -> dict[str, str]:
    return {item: source for item, source in _cells(language).items() if item}


def solution(item: str) -> str:
    """The lines that the hand-out leaves blank."""
    regions = re.findall(r"BEGIN SOLUTION\n(.*?)\n *### END", answer_cells()[item], re.DOTALL)
    return textwrap.dedent("\n".join(regions))


def reference_cells() -> list[str]:
    return [given_cell(), *answer_cells().values()]


@cache
def reference() -> ModuleType:
    """What the given cell and the answer cells define."""
    module = ModuleType("reference")
    try:
        exec("\n".join(reference_cells()), vars(module))
    except Exception as error:
        raise Refusal(f"The reference in {paths.MASTER} does not run: {error!r}") from error
    return module


def defined_names(source: str) -> list[str]:
    names = []
    for statement in ast.parse(source).body:
        match statement:
            case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]):
                names.append(name)
    return names
