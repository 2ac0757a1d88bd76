"""What the name of a file or folder says about whose it is."""

import re

from grader.definition.lab import Lab

_SUFFIX = re.compile(r"(?<=.)(\.ipynb(\.\w+)?|\.tar\.gz|\.[a-z]\w{0,4}|\.7z)\s*$", re.IGNORECASE)
_COPY_MARKS = re.compile(
    r"^(copy of|kopie von) | ?\(\d+\)"
    r"|[ _-]+(copy|kopie) ?\d*|([ _-]+(v\d+|final|old|new|alt|neu))+$"
)
_GENERIC = """lab notebook untitled solution submission exercise sheet assignment de en
    work homework code labs notebooks
    abgabe lösung loesung übung uebung blatt aufgabe"""


def stem(name: str) -> str:
    return _SUFFIX.sub("", name)


def essence(name: str) -> tuple[str, ...]:
    """The same for `Ada_L`, `ada l (1)` and `ada-l_v2`, which may all be one person."""
    return tuple(re.findall(r"[^\W_]+", _COPY_MARKS.sub("", name.casefold()))) or (name,)


def is_generic(name: str, lab: Lab) -> bool:
    """Whether it names the work and no person, as `smoothing_en` and `Blatt 7` do."""
    known = " ".join([_GENERIC, lab.name, *lab.settings.aliases]).casefold()
    words = set(re.findall(r"[^\W\d_]+", " ".join(essence(name))))
    # A long number may be a Matrikelnummer.
    return (
        bool(words)
        and words <= set(re.findall(r"[^\W\d_]+", known))
        and not re.search(r"\d{4}", name)
    )
