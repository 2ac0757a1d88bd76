"""Edits of code that is no Python yet."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from keyword import kwlist

from grader.runner.child.slips.code import Edit

_TOKEN = re.compile(r"[\w.]+|[-+*/<>=!:]=|=[<>]|\+\+|--|&&|\|\||\S")
_OTHER_SPELLINGS = {
    "=": "==",
    "==": "=",
    "=<": "<=",
    "=>": ">=",
    "&&": "and",
    "||": "or",
    "!": "not ",
    "++": " += 1",
    "--": " -= 1",
    "·": "*",
    "×": "*",
    "−": "-",
    "–": "-",
    ";": ":",
    ":": "/",
    "(": "[",
    "[": "(",
    ")": "]",
    "]": ")",
    "}": "]",
    "{": "[",
    ",": ".",
}
_REACH = 3  # lines above the error that may be its cause


def repairs(text: str, error: SyntaxError) -> Iterator[Edit]:
    lines = text.split("\n")
    at = min(max(error.lineno or 1, 1), len(lines)) - 1
    above = [n for n in range(at - 1, -1, -1) if lines[n].strip()][:_REACH]
    if "\t" in text:
        yield from (Edit("indent", at + 1, text.expandtabs(width)) for width in (4, 8))
    for n in [at, *above, *range(at + 1, min(at + _REACH, len(lines)))]:
        for kind, new in _repaired(lines[n]):
            yield Edit(kind, n + 1, "\n".join([*lines[:n], new, *lines[n + 1 :]]))
    for n in [at, *above]:  # a whole block that is not indented
        for end in range(n + 2, len(lines) + 1):
            block = [f"    {line}" for line in lines[n:end]]
            yield Edit("indent", n + 1, "\n".join([*lines[:n], *block, *lines[end:]]))


def _repaired(line: str) -> Iterator[tuple[str, str]]:
    code = line.partition("#")[0].rstrip()
    yield "colon", f"{code}:{line[len(code) :]}"
    for depth in (4, 8, 12, 16, 20, 2, 6, 0):
        yield "indent", " " * depth + line.lstrip()
    tokens = list(_TOKEN.finditer(code))[:100]
    for token in reversed(tokens):
        before, word, after = line[: token.start()], token[0], line[token.end() :]
        yield from (("bracket", before + word + bracket + after) for bracket in ")]")
        if not word[0].isalnum():
            yield "bracket" if word in "()[]{}" else "syntax", before + after
        if word in _OTHER_SPELLINGS:
            kind = "bracket" if word in "()[]{}" else "syntax"
            yield kind, before + _OTHER_SPELLINGS[word] + after
    for token in tokens:
        before, word, after = line[: token.start()], token[0], line[token.end() :]
        yield from (
            ("misspelt", before + k + after) for k in get_close_matches(word.lower(), kwlist)
        )
        yield from (("bracket", before + bracket + word + after) for bracket in "([")
        yield from (
            ("syntax", before + word + sign + after) for sign in (",", " *", " in", " =", '"', "'")
        )
    yield "syntax", line.replace("else if", "elif")
    yield "syntax", line.replace("//", "#", 1)
