"""Reads which self-checks showed ✓ when a notebook was saved. That earns nothing."""

import json
import re
from contextlib import suppress

import msgspec

from grader.definition.lab import Lab

_CALL = re.compile(r"""^[^#\n]*?\blab\.check(?:_all\(|\(\s*["'](\w+))""", re.MULTILINE)
_NAMED = re.compile(r"^✓ (?:\d+\. (.+): |\w+! (\w+) )", re.MULTILINE)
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
    for title, name in _NAMED.findall(text):
        titled = (i.id for i in lab.items if title in (i.rubric.title.de, i.rubric.title.en))
        ticked.update(titled if title else [name])
    return ticked
