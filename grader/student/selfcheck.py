"""Self-checks on practice numbers. They know results, but no solution and no key."""

import io
import textwrap
import traceback
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from grader.student.compare import RAISES, as_call, compare, explain
from grader.student.forms import Form
from grader.student.link import DATA, DEPRECATIONS, TIME_LIMIT, TimeIsUp, call, lookup, word
from grader.student.other_forms import recognise

OPEN, RIGHT, WRONG, BY_HAND = "○", "✓", "✗", "✎"
_WIDTH, _PRINTED = 88, 25


def check(item: str) -> None:
    mark, sentence, *details = verdict(item)
    say(f"{mark} {sentence}")
    if details:
        print(textwrap.indent("\n".join(details), "  "))


def say(text: str) -> None:
    """Jupyter would break a long line in mid-word."""
    print(textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False))


def check_all() -> None:
    marks = {item: verdict(item)[0] for item in DATA["items"]}
    for number, (item, mark) in enumerate(marks.items(), 1):
        state = {OPEN: "open", WRONG: "not_yet", RIGHT: "done", BY_HAND: "by_hand"}[mark]
        if mark == RIGHT and "forms" in DATA["items"][item]:
            state = "filled_in"
        print(mark, f"{number}. {DATA['items'][item]['title']}:", word("check", state))
    left = [str(number) for number, mark in enumerate(marks.values(), 1) if mark in (OPEN, WRONG)]
    print()
    say(word("check", "left", items=", ".join(left)) if left else word("check", "all_done"))


def verdict(item: str) -> tuple[str, ...]:
    """A mark, a sentence, and any lines that help to debug."""
    practice = DATA["items"][item]
    if "by_hand" in practice:
        return BY_HAND, word("check", "by_hand")
    if "forms" in practice:
        return _form_verdict(practice)
    if lookup(item) is None:
        return OPEN, word("check", "not_run", name=item)
    if not callable(lookup(item)):
        return WRONG, word("check", "overwritten", name=item)
    if not practice["cases"]:
        return OPEN, word("check", "no_practice", name=item)
    return _function_verdict(item, practice)


def _form_verdict(practice: dict[str, Any]) -> tuple[str, str]:
    if all(repr(lookup(name)) in (blank, "None") for name, blank in practice["blank"].items()):
        return OPEN, word("check", "not_started", name=", ".join(practice["forms"]))
    for name, form in practice["forms"].items():
        if complaint := Form.from_data(*form).complaint(name, lookup(name), DATA["words"]["form"]):
            return WRONG, complaint
    return RIGHT, word("check", "form_only")


def _function_verdict(item: str, practice: dict[str, Any]) -> tuple[str, ...]:
    results, errors, printed = [], {}, []
    cases = [list(map(_argument, case["args"])) for case in practice["cases"]]
    DEPRECATIONS.clear()
    for index, args in enumerate(cases):
        printed.append(io.StringIO())
        try:
            with redirect_stdout(printed[-1]):
                results.append(call(item, *args))
        except TimeIsUp:
            endless = word("check", "endless", name=item, seconds=f"{TIME_LIMIT:g}")
            return WRONG, endless, *_details(item, args, printed[-1])
        except (Exception, SystemExit) as error:
            results.append(RAISES)
            errors[index] = error
    rights = [_result(case["right"]) for case in practice["cases"]]
    wrong = [n for n, mismatch in enumerate(map(compare, results, rights)) if mismatch]
    if not wrong:
        notes = [word("check", "deprecated", **each) for each in DEPRECATIONS[:1]]
        return RIGHT, " ".join([word("check", "right", name=item), *notes])
    if isinstance(errors.get(0), NotImplementedError) and _frame(errors[0]).name == item:
        code = getattr(lookup(item), "__code__", None)
        # An untouched stub names only the exception, and has no variable of its own.
        if not code or (len(code.co_names) == 1 and code.co_nlocals == code.co_argcount):
            return OPEN, word("check", "not_started", name=item)
        return WRONG, word("check", "leftover")
    sentence = _complaint(item, results, rights, errors)
    return WRONG, sentence, *_details(item, cases[wrong[0]], printed[wrong[0]])


def _argument(stored: dict[str, Any]) -> Any:
    return np.array(stored["array"])[()] if "array" in stored else stored["plain"]


def _details(item: str, args: list[Any], printed: io.StringIO) -> list[str]:
    """The failing call, and what the student's own `print` said during it."""
    details = ["", word("check", "try"), as_call(item, DATA["items"][item]["parameters"], args)]
    if lines := printed.getvalue()[:5000].splitlines():
        details += [
            "",
            word("check", "printed"),
            *lines[:_PRINTED],
            *["…"] * bool(lines[_PRINTED:]),
        ]
    return details


def _complaint(item: str, results: list[Any], rights: list[Any], errors: dict[int, Any]) -> str:
    practice, mismatches = DATA["items"][item], map(compare, results, rights)
    called = getattr(getattr(lookup(item), "__code__", None), "co_names", ())
    for earlier in practice["builds_on"]:
        if earlier in called and verdict(earlier)[0] != RIGHT:
            return word("check", "earlier", name=item, earlier=earlier)
    says, predicted = [[each[n] for each in practice["mistakes"]] for n in (0, 1)]
    mistaken = [list(map(_result, each)) for each in predicted]
    count, forms = practice["ordinary"], practice["other_forms"]
    finding = recognise(results, rights, mistaken, []) or recognise(
        results[:count], rights[:count], [each[:count] for each in mistaken], forms
    )
    if finding:
        told = [] if finding.mistake is None else [says[finding.mistake]]
        told += [word("other_form", name) for name in finding.forms]
        return word("check", "slip", slip=" ".join(told))

    index, mismatch = next((n, mismatch) for n, mismatch in enumerate(mismatches) if mismatch)
    if index in errors:
        raised = " ".join(f"{type(errors[index]).__name__}: {errors[index]}".split())
        what = word("check", "raises", line=_frame(errors[index]).line or item, error=raised)
    else:
        what = explain(mismatch, practice["parts"], DATA["words"])
        if mismatch.kind == "values" and np.ndim(mismatch.want):
            row = practice["row"].format(index=mismatch.row, number=mismatch.row + 1)
            yours, right = (_short(side[mismatch.row]) for side in (mismatch.got, mismatch.want))
            what += " " + word("check", "first", row=row, yours=yours, right=right)
        elif mismatch.kind == "values":
            what += " " + word("check", "got", yours=mismatch.got, right=mismatch.want)
    first, about = practice["cases"][0]["about"], practice["cases"][index]["about"]
    return word(
        "check",
        "off" if about.startswith(first) else "only_first",
        first=first,
        about=about,
        what=what,
    )


def _result(stored: Any) -> Any:
    return tuple(stored["parts"]) if isinstance(stored, dict) else stored


def _short(values: Any) -> str:
    return np.array2string(np.asarray(values, float), formatter={"all": "{:.7g}".format})


def _frame(error: BaseException) -> traceback.FrameSummary:
    """The innermost frame outside any library."""
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if "-packages" not in frame.filename][-1]
