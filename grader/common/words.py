"""Text for students, which always comes in both languages."""

import re
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from grader.common.decoding import read_toml

LANGUAGES = ("de", "en")
_WORDS = Path(__file__).with_name("words.toml")
UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class Text(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    de: str
    en: str

    def __getitem__(self, language: str) -> str:
        return self.de if language == "de" else self.en


@cache
def catalogue(path: Path = _WORDS) -> dict[str, dict[str, Text]]:
    return read_toml(path, dict[str, dict[str, Text]])


@cache
def words_in(language: str, path: Path = _WORDS) -> dict[str, dict[str, str]]:
    return {
        section: {key: text[language] for key, text in texts.items()}
        for section, texts in catalogue(path).items()
    }


def say(section: str, key: str, /, **details: object) -> Text:
    text = catalogue()[section][key]
    return Text(text.de.format(**details), text.en.format(**details))


def printable(text: str) -> str:
    """Replace what a terminal would obey, or a file format reject, instead of showing it."""
    return UNPRINTABLE.sub("\ufffd", text)


@lru_cache(maxsize=4096)
def number(value: float, language: str = "en") -> str:
    text = f"{value:.10g}"
    return text.replace(".", ",") if language == "de" else text
