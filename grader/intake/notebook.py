"""Reads the code out of a notebook. Outputs and cell metadata are skipped unread."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from grader.common.decoding import decode
from grader.common.errors import Unreadable
from grader.definition import paths
from grader.definition.cells import HELPERS_BEGIN, HELPERS_END, display_cells, shipped_cells

CODE_MB = 2
CELLS = 5000
_LENIENT_BYTES = 10 << 20


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] | None = None


class _Stamp(msgspec.Struct):
    language: Any = None


class _Metadata(msgspec.Struct):
    stamp: _Stamp | None = msgspec.field(default=None, name=paths.METADATA_KEY)


class _File(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata | None = None


@dataclass
class Notebook:
    code: list[str]  # without the cells that the lab shipped for pictures and self-checks
    prose: str = ""  # text cells that the lab did not ship
    language: str = paths.LANGUAGES[0]
    is_doubtful: bool = False  # it may be another lab's, with a name or two in common


def read_notebook(data: bytes, answer_names: Sequence[str]) -> Notebook:
    file = _parse(decode(data))
    if len(file.cells) > CELLS:
        raise Unreadable("too_much_code", mb=CODE_MB, cells=CELLS)
    cells = [(cell.cell_type == "code", _source(cell)) for cell in file.cells]
    if sum(len(source) for is_code, source in cells if is_code) > CODE_MB << 20:
        raise Unreadable("too_much_code", mb=CODE_MB, cells=CELLS)

    texts = {source.strip() for _, source in cells}
    shared = {language: len(texts & shipped_cells(language)) for language in paths.LANGUAGES}
    stamped = file.metadata and file.metadata.stamp and file.metadata.stamp.language
    language = str(stamped) if stamped in paths.LANGUAGES else max(shared, key=shared.__getitem__)
    code = without_display([source for is_code, source in cells if is_code])
    shipped = shipped_cells(language)
    prose = [source for is_code, source in cells if not is_code and source.strip() not in shipped]

    is_doubtful = False
    if stamped not in paths.LANGUAGES and not shared[language]:
        names = "|".join(answer_names)
        found = re.findall(rf"^(?:def +)?({names}) *[(=]", "\n".join(code), re.MULTILINE)
        if not found:
            raise Unreadable("other_lab")
        is_doubtful = set(found) <= {name for name in answer_names if name.isalpha()}
    return Notebook(code, "\n".join(prose), language, is_doubtful)


def without_display(code: list[str]) -> list[str]:
    own = (_without_helpers(source) for source in code if source.strip() not in display_cells())
    return [source for source in own if source.strip()]


def _without_helpers(source: str) -> str:
    before, _, rest = source.partition(HELPERS_BEGIN)
    _, end, after = rest.partition(HELPERS_END)
    return before + after if end else source


def _source(cell: _Cell) -> str:
    source = "".join(cell.source) if isinstance(cell.source, list) else cell.source or ""
    source = source.encode(errors="replace").decode()
    return source.replace("\r\n", "\n").replace("\r", "\n")


def _parse(text: str) -> _File:
    try:
        try:
            return msgspec.json.decode(text, type=_File)
        except msgspec.DecodeError:
            # Python's json writes NaN and half surrogates, which msgspec rejects. It builds every
            # output in memory when reading them, hence the lower limit.
            if len(text) > _LENIENT_BYTES:
                raise
            return msgspec.convert(json.loads(text, strict=False), _File)
    except msgspec.ValidationError as error:
        raise Unreadable("not_notebook", why=error) from error
    except RecursionError as error:
        raise Unreadable("too_deep") from error
    except (msgspec.DecodeError, ValueError) as error:
        raise Unreadable(_what_else(text.strip())) from error


def _what_else(text: str) -> str:
    if not text:
        return "empty"
    if text.startswith("%PDF"):
        return "pdf"
    if text.startswith("<<<<<<< ") or "\n<<<<<<< " in text:
        return "conflict"
    if text.startswith("<"):
        return "html"
    is_cut_off = text.startswith("{") and not text.endswith("\n}")
    return "cut_off" if is_cut_off else "not_json"
