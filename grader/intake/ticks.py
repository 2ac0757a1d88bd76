"""Reads which self-checks showed ✓ when a notebook was saved. That earns nothing."""

import json
import re
from contextlib import suppress

import msgspec

from grader.definition.lab import Lab

_CALL = re.compile(r"""^[^#\n]*?\blab\.check(?:_all\(|\(\s*["'](\w+))""", re.MULTILINE)
_LONGEST_OUTPUT = 10 << 20


class _Output(msgspec.Struct):
    text: str | list[str] = ""


def ticked_items(source: str, outputs: msgspec.Raw, lab: Lab) -> set[str]:
    """The items that this cell's stored output ticks."""
    if "lab.check" not in source or len(outputs) > _LONGEST_OUTPUT:
        return set()
    text = ""
    with suppress(ValueError, RecursionError):
        stored = msgspec.convert(json.loads(bytes(outputs), strict=False), list[_Output])
        text = "\n".join("".join(output.text) for output in stored)
    lines, calls = re.findall("^[○✓✗] .*", text, re.MULTILINE), _CALL.findall(source)
    # The line for a concept item does not name it, so there the order of the calls must tell.
    pairs = zip(calls, lines, strict=True) if len(calls) == len(lines) else ()
    ticked = {item for item, line in pairs if item and line.startswith("✓")}
    for item in lab.items:
        titles = "|".join(map(re.escape, [item.rubric.title.de, item.rubric.title.en]))
        if re.search(rf"^✓ (\d+\. ({titles}):|\w+! {item.id} )", text, re.MULTILINE):
            ticked.add(item.id)
    return ticked
