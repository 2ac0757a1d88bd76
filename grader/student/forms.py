"""Reads answers to concept questions as people type them. The notebook carries a copy."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma"}
_TRUTHS = {
    **dict.fromkeys(["true", "t", "wahr", "w", "richtig", "r", "ja", "j", "yes", "y", "1"], True),
    **dict.fromkeys(["false", "f", "falsch", "nein", "n", "no", "0"], False),
}


def _word(value: Any) -> str:
    """`" B) "` and `["b"]` both give `b`."""
    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    if isinstance(value, float | np.floating):
        value = f"{value:g}"
    return str(value).strip().strip("()[].:'\" ").lower()


def _letter(value: Any, letters: str) -> str | None:
    # The option's text may follow, but no second option.
    word = re.sub(r"^(\w)\) (?!or |oder |and |und )[^)]{12,}$", r"\1", _word(value))
    return word if word in list(letters) else None


def _entries(value: Any) -> dict[str, Any]:
    pairs = value.items() if isinstance(value, Mapping) else ()
    return {_GREEK.get(word := _word(key), word): entry for key, entry in pairs}


@dataclass
class Form:
    def read(self, value: Any) -> Any:
        """The answer in its plainest form, with None for whatever cannot be read."""
        raise NotImplementedError

    def is_answer(self, value: Any) -> bool:
        """Whether any part of `value` can be read."""
        answer = self.read(value)
        parts = answer.values() if isinstance(answer, dict) else [answer]
        return any(part is not None for part in parts)

    def as_data(self) -> tuple[str, dict[str, Any]]:
        return type(self).__name__, vars(self)

    @staticmethod
    def from_data(kind: str, fields: dict[str, Any]) -> "Form":
        return next(form for form in Form.__subclasses__() if form.__name__ == kind)(**fields)

    def complaint(self, name: str, value: Any, words: Mapping[str, str]) -> str | None:
        """What the form should be, unless all of `value` can be read."""
        answer = self.read(value)
        gaps = [key for key in answer if answer[key] is None] if isinstance(answer, dict) else []
        if answer is not None and not gaps:
            return None
        details = {
            key: field if isinstance(field, int) else ", ".join(map(str, field))
            for key, field in vars(self).items()
        }
        where = " " + words["concerns"].format(keys=", ".join(gaps)) if gaps else ""
        return words[type(self).__name__].format(name=name, **details) + where


@dataclass
class Choice(Form):
    letters: str

    def read(self, value: Any) -> str | None:
        return _letter(value, self.letters)


@dataclass
class Number(Form):
    def read(self, value: Any) -> float | None:
        word = str(value).strip().lower().replace(",", ".")
        return float(word) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", word) else None


@dataclass
class TrueFalse(Form):
    keys: str

    def read(self, value: Any) -> dict[str, bool | None]:
        entries = _entries(value)
        return {key: _TRUTHS.get(_word(entries.get(key))) for key in self.keys}


@dataclass
class Matching(Form):
    keys: list[str]
    letters: str

    def read(self, value: Any) -> dict[str, str | None]:
        """A letter that was given more than once is no answer."""
        entries = _entries(value)
        given = [_letter(entries.get(key), self.letters) for key in self.keys]
        return {
            k: x if given.count(x) == 1 else None for k, x in zip(self.keys, given, strict=True)
        }


@dataclass
class Symbols(Form):
    symbols: list[str]  # the names of 0, 1, ...
    longest: int

    def read(self, value: Any) -> list[int] | None:
        entries = value.tolist() if isinstance(value, np.ndarray) else value
        if not isinstance(entries, list | tuple) or not 0 < len(entries) <= self.longest:
            return None
        known = {word: n for n, name in enumerate(self.symbols) for word in (str(n), name.lower())}
        known |= {"false": 0, "true": 1}
        words = [_word(entry) for entry in entries]
        return [known[word] for word in words] if set(words) <= set(known) else None
