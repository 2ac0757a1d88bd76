"""What the name of a file or folder says about whose it is."""

import re
from functools import cache

from grader.definition.lab import Lab

_SUFFIX = re.compile(r"(?<=.)(\.ipynb(\.\w+)?|\.tar\.gz|\.[a-z]\w{0,4}|\.7z)\s*$", re.IGNORECASE)
_COPY_MARKS = re.compile(
    r"^(copy of|kopie von) | ?\(\d+\)"
    r"|[ _-]+(copy|kopie) ?\d*|([ _-]+(v\d+|final|old|new|alt|neu))+$"
)
_GENERIC = """lab notebook untitled solution submission exercise sheet assignment de en
    work homework code labs notebooks v version part teil draft final old new alt neu
    abgabe lösung loesung übung uebung blatt aufgabe"""


def stem(name: str) -> str:
    return _SUFFIX.sub("", name)


def own_name(student: str) -> str:
    """Without the folder that tells `late/ada` from `ontime/ada`."""
    return student.rpartition("/")[2]


def essence(name: str) -> tuple[str, ...]:
    """The same for `Ada_L`, `ada l (1)` and `ada-l_v2`, which may all be one person."""
    return tuple(re.findall(r"[^\W_]+", _COPY_MARKS.sub("", name.casefold()))) or (name,)


def likeness(name: str, lab: Lab) -> tuple[str, ...]:
    """Looser than `essence`: the same for `Ada Lovelace` and `smoothing_lovelace_ada`."""
    words = [word for word in essence(name) if word not in _generic_words(lab)]
    names = sorted(word for word in words if word.isalpha())
    return (*names, *(word for word in words if not word.isalpha())) or essence(name)


def is_generic(name: str, lab: Lab) -> bool:
    """Whether it names the work and no person, as `smoothing_en` and `Blatt 7` do."""
    words = set(re.findall(r"[^\W\d_]+", " ".join(essence(name))))
    # A long number may be a Matrikelnummer.
    return bool(words) and words <= _generic_words(lab) and not re.search(r"\d{4}", name)


def _generic_words(lab: Lab) -> set[str]:
    return _words(" ".join([_GENERIC, lab.name, *lab.settings.aliases]))


@cache
def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.casefold()))
