"""Puts a failure into words without giving graded material away.

A process that has seen graded inputs could repeat them in any message, type name or shape. So all
detail comes from a process that has seen public cases only.
"""

import builtins
import inspect
from typing import Any

import msgspec
import numpy as np

from grader.common.words import Text, say, words_in
from grader.definition.collect import Trial
from grader.definition.lab import Item
from grader.definition.master import reference
from grader.marking.attempt import Attempt, Proxy, failing
from grader.marking.checking import Failed
from grader.records.results import Example, Failure, Row
from grader.runner.kernel import ENDS_PROCESS, Kernel, Program
from grader.runner.wire import Call, Fault, Returned
from grader.student.compare import RAISES, Mismatch, as_numbers, explain, fits


def first_failure(done: Attempt, fresh: Kernel, language: str) -> Failure | None:
    """`fresh` has seen no graded input. It is started only if there is something to show."""
    check, failed = done.failures[0]
    why, program = failed.why, fresh.program
    if isinstance(why, Fault) and (why.kind in ENDS_PROCESS or not done.student.exchanges):
        is_from_first_load = not done.student.exchanges and not done.lent
        return describe_fault(why, program, language, is_public=is_from_first_load)
    if not done.item.is_code:
        return _concept_failure(done, program, language)

    student = Proxy(fresh, done.student.loaded)
    student.exchanges |= done.previewed
    shown = next(iter(failing(check.public, student)), None)
    done.student.exchanges |= student.exchanges
    if shown:
        return _public_failure(done.item, *shown, student.last, program, language)
    if isinstance(why, Fault):
        return describe_fault(why, program, language, is_public=False)
    if isinstance(why, Text):
        return Failure("values", why[language])
    text = say("fault", "unseen" if check.public else "assertion")[language]
    return Failure(why.rung if why else "values", text)


def describe_fault(fault: Fault, program: Program, language: str, is_public: bool) -> Failure:
    name = fault.name if is_public else harmless_name(fault, program)
    limits = msgspec.structs.asdict(program.budget.limits)
    line = source_lines(program, fault.cell, fault.line, fault.line).strip()[:200]
    text = say("fault", "crash" if fault.kind == "plots" else fault.kind, name=name, **limits)[
        language
    ]
    return Failure(fault.kind, text, line, fault.message if is_public else "")


def harmless_name(fault: Fault, program: Program) -> str:
    """The fault's name if it was there before any graded input was."""
    name = fault.name
    is_known = hasattr(builtins, name) or any(name in cell for cell in program.cells)
    return name if is_known or name in program.functions + program.values else "?"


def source_lines(program: Program, cell: int, first: int, last: int) -> str:
    if not first or cell >= len(program.cells):
        return ""
    return "\n".join(program.cells[cell].split("\n")[first - 1 : last])


def _concept_failure(done: Attempt, program: Program, language: str) -> Failure | None:
    """Says what is wrong with the form, and never which of the options is wrong."""
    for call, reply in done.student.exchanges.values():
        form = done.item.about.forms.get(call.name)
        if form and isinstance(reply, Returned):
            complaint = form.complaint(call.name, reply.value, words_in(language)["form"])
            if complaint:
                return Failure("type", complaint)
    for _, failed in done.failures:
        if isinstance(failed.why, Fault):
            return describe_fault(failed.why, program, language, is_public=False)
        if isinstance(failed.why, Text):
            return Failure("values", failed.why[language])
    return None


def _public_failure(
    item: Item, trial: Trial, failed: Failed, call: Call | None, program: Program, language: str
) -> Failure:
    why, rows = failed.why, []
    if isinstance(why, Fault):
        failure = describe_fault(why, program, language, is_public=True)
    elif isinstance(why, Mismatch):
        failure = Failure(why.rung, explain(why, item.about.parts, words_in(language)))
        rows = _rows(item, why, language) if why.rung in ("values", "nan") else []
    else:
        failure = Failure("values", (why or say("fault", "assertion"))[language])
    if call and call.args and trial.about:
        names = inspect.signature(getattr(reference(), call.name)).parameters
        arguments = dict(zip(names, map(as_code, call.args), strict=False))
        failure.example = Example(trial.about[language], arguments, rows)
    return failure


def _rows(item: Item, mismatch: Mismatch, language: str) -> list[Row]:
    got = as_numbers(mismatch.got)
    assert got is not None
    if not got.ndim:
        label = "" if mismatch.part is None else item.about.parts[mismatch.part]
        return [Row(label, as_code(mismatch.got), as_code(mismatch.want), False)]
    label = item.about.row[language]
    return [
        Row(label.format(index=n, number=n + 1), as_code(yours), as_code(right), n == mismatch.row)
        for n, (yours, right) in enumerate(zip(got, mismatch.want, strict=True))
    ]


def as_code(value: Any) -> str:
    """With just enough digits to show a difference above the tolerance."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, list):
        return f"[{', '.join(map(as_code, value))}]"
    return f"{value:.7g}" if isinstance(value, float) else repr(value)


_predictions: dict[tuple[str, bytes], tuple[Any, list[Any]]] = {}


def diagnose(done: Attempt) -> str | None:
    """The one known mistake that gives the student's results on every case tried."""
    item, results, predictions = done.item, [], []
    for key, (call, reply) in done.student.exchanges.items():
        if call.name == item.id and call.args is not None:
            if (item.id, key) not in _predictions:
                right = getattr(reference(), item.id)(*call.args)
                _predictions[item.id, key] = right, [m.result(call.args) for m in item.mistakes]
            results.append(reply.value if isinstance(reply, Returned) else RAISES)
            predictions.append(_predictions[item.id, key])
    rights = [right for right, _ in predictions]
    fitting = [
        mistake.id
        for index, mistake in enumerate(item.mistakes)
        if fits(results, [mistaken[index] for _, mistaken in predictions], rights)
    ]
    return fitting[0] if len(fitting) == 1 else None
