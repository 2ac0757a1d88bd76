"""Puts a failure into words without giving graded material away.

A process that has seen graded inputs could repeat them in any message, type name or shape. So all
detail comes from a process that has seen public cases only.
"""

import builtins
import inspect
from typing import Any

import msgspec
import numpy as np

from grader.common.words import LANGUAGES, Text, say, words_in
from grader.definition.checks import Check, Failed
from grader.definition.items import Item
from grader.definition.lab import Lab
from grader.marking.attempt import Attempt, Proxy, failing
from grader.records.marks import Example, ExampleRow, Failure
from grader.runner.kernel import Kernel, Program, Scope
from grader.runner.wire import Fault, Place, Returned
from grader.student.compare import Mismatch, as_call, as_numbers, explain


def describe_failures(lab: Lab, attempt: Attempt, fresh: Kernel, language: str) -> list[Failure]:
    """One for each check that fails in a way of its own.

    `fresh` has seen no graded input. It is started only if there is something to show.
    """
    firsts = {check.name: (check, failed) for check, failed in reversed(attempt.failures)}
    distinct: dict[tuple[str, ...], Failure] = {}
    for check, failed in reversed(firsts.values()):
        if failure := _failure(lab, attempt, check, failed, fresh, language):
            about = failure.example.about if failure.example else ""
            distinct.setdefault((failure.text, failure.line, about), failure)
    return list(distinct.values())


def _failure(
    lab: Lab, attempt: Attempt, check: Check, failed: Failed, fresh: Kernel, language: str
) -> Failure | None:
    why, program, was_called = failed.why, fresh.program, bool(attempt.student.exchanges)
    if isinstance(why, Fault) and (why.kind.ends_process or not was_called):
        is_from_first_load = not was_called and attempt.scope == Scope()
        return describe_fault(why, program, language, is_public=is_from_first_load)
    if not attempt.item.is_code:
        return _concept_failure(attempt, program, language)

    student = Proxy(fresh, attempt.student.loaded)
    student.exchanges |= attempt.previewed
    shown = next(failing(check.public, student), None)
    attempt.previewed |= student.exchanges
    if shown:
        trial, call = shown[0], student.asked[-1] if student.asked else None
        failure, rows = _public_failure(attempt.item, shown[1], program, language)
        if not (call and call.args and trial.about):
            return failure
        names = inspect.signature(getattr(lab.master.reference, call.name)).parameters
        arguments = dict(zip(names, map(as_code, call.args), strict=False))
        example = Example(
            trial.about[language], arguments, rows, as_call(call.name, names, call.args)
        )
        return msgspec.structs.replace(failure, example=example)
    if isinstance(why, Fault):
        return describe_fault(why, program, language, is_public=False)
    if isinstance(why, Text):
        return _worded("values", why, language)
    text = say("fault", "unseen" if check.public else "assertion")
    return _worded(why.kind if why else "values", text, language)


def _worded(kind: str, text: Text, language: str, line: str = "", message: str = "") -> Failure:
    return Failure(kind, text[language], line, message, gist=text.en)


def describe_fault(fault: Fault, program: Program, language: str, is_public: bool) -> Failure:
    name = fault.name if is_public else safe_name(fault, program)
    limits = msgspec.structs.asdict(program.budget.limits)
    line = Place(fault.cell, fault.line, fault.line).source(program.cells).strip()[:200]
    text = say("fault", fault.kind, name=name, **limits)
    return _worded(fault.kind, text, language, line, fault.message if is_public else "")


def safe_name(fault: Fault, program: Program) -> str:
    """The fault's name, unless the student's code could have made it up from graded inputs."""
    name = fault.name
    is_known = hasattr(builtins, name) or any(name in cell for cell in program.cells)
    return name if is_known or name in program.names else "?"


def _concept_failure(attempt: Attempt, program: Program, language: str) -> Failure | None:
    """Says what is wrong with the form, and never which of the options is wrong."""
    for call, reply in attempt.student.exchanges.values():
        form = attempt.item.about.forms.get(call.name)
        if form and isinstance(reply, Returned):
            words = (words_in(spoken)["form"] for spoken in LANGUAGES)
            de, en = (form.complaint(call.name, reply.value, each) for each in words)
            if de and en:
                return _worded("type", Text(de, en), language)
    for _, failed in attempt.failures:
        if isinstance(failed.why, Fault):
            return describe_fault(failed.why, program, language, is_public=False)
        if isinstance(failed.why, Text):
            return _worded("values", failed.why, language)
    return None


def _public_failure(
    item: Item, failed: Failed, program: Program, language: str
) -> tuple[Failure, list[ExampleRow]]:
    why = failed.why
    if isinstance(why, Fault):
        return describe_fault(why, program, language, is_public=True), []
    if isinstance(why, Mismatch):
        rows = _rows(item, why, language) if why.kind in ("values", "nan") else []
        text = Text(*(explain(why, item.about.parts, words_in(spoken)) for spoken in LANGUAGES))
        return _worded(why.kind, text, language), rows
    return _worded("values", why or say("fault", "assertion"), language), []


def _rows(item: Item, mismatch: Mismatch, language: str) -> list[ExampleRow]:
    got = as_numbers(mismatch.got)
    assert got is not None
    if not got.ndim:
        label = (
            "" if mismatch.part is None or not item.about.parts else item.about.parts[mismatch.part]
        )
        return [ExampleRow(label, as_code(mismatch.got), as_code(mismatch.want), False)]
    label = item.about.row[language]
    return [
        ExampleRow(
            label.format(index=n, number=n + 1), as_code(yours), as_code(right), n == mismatch.row
        )
        for n, (yours, right) in enumerate(zip(got, mismatch.want, strict=True))
    ]


def as_code(value: Any) -> str:
    """With just enough digits to show a difference above the tolerance."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, list):
        return f"[{', '.join(map(as_code, value))}]"
    return f"{value:.7g}" if isinstance(value, float) else repr(value)
