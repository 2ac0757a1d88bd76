"""Reads the code out of a notebook. Outputs and cell metadata are skipped unread."""

import json
import re
from dataclasses import dataclass
from typing import Any

import msgspec

from grader.common.decoding import decode
from grader.common.errors import Cause, Unreadable
from grader.common.words import LANGUAGES
from grader.definition.cells import HELPERS_BEGIN, HELPERS_END, METADATA_KEY
from grader.definition.lab import Lab

CODE_MB = 2
CELLS = 5000
_LENIENT_BYTES = 10 << 20


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] | None = None


class _Stamp(msgspec.Struct):
    language: Any = None
    lab: Any = "smoothing"  # hand-outs of 0.1.0 do not name their lab


class _Metadata(msgspec.Struct):
    stamp: _Stamp | None = msgspec.field(default=None, name=METADATA_KEY)


class _File(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata | None = None


@dataclass
class Notebook:
    code: list[str]  # without the cells that the lab shipped for pictures and self-checks
    prose: str = ""  # text cells that the lab did not ship
    language: str = LANGUAGES[0]
    is_doubtful: bool = False  # it may be another lab's, with a name or two in common


def read_notebook(data: bytes, lab: Lab) -> Notebook:
    file = _parse(decode(data))
    if len(file.cells) > CELLS:
        raise Unreadable(Cause.TOO_MUCH_CODE, mb=CODE_MB, cells=CELLS)
    cells = [(cell.cell_type == "code", _source(cell)) for cell in file.cells]
    if sum(len(source) for is_code, source in cells if is_code) > CODE_MB << 20:
        raise Unreadable(Cause.TOO_MUCH_CODE, mb=CODE_MB, cells=CELLS)

    stamp = (file.metadata and file.metadata.stamp) or _Stamp()
    texts = {source.strip() for _, source in cells}
    shared = {language: len(texts & lab.shipped_cells[language]) for language in LANGUAGES}
    is_stamped = stamp.language in LANGUAGES
    language = stamp.language if is_stamped else max(shared, key=shared.__getitem__)
    code = without_display([source for is_code, source in cells if is_code], lab)
    shipped = lab.shipped_cells[language]
    prose = [source for is_code, source in cells if not is_code and source.strip() not in shipped]

    is_doubtful = False
    if stamp.lab != lab.name if is_stamped else not shared[language]:
        names = "|".join(lab.functions + lab.values)
        found = re.findall(rf"^(?:def +)?({names}) *[(=]", "\n".join(code), re.MULTILINE)
        if not found:
            raise Unreadable(Cause.OTHER_LAB)
        is_doubtful = all(map(str.isalpha, found))  # plain words, such as any lab might use
    return Notebook(code, "\n".join(prose), language, is_doubtful)


def without_display(code: list[str], lab: Lab) -> list[str]:
    own = (_without_helpers(source) for source in code if source.strip() not in lab.display_cells)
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
        raise Unreadable(Cause.NOT_NOTEBOOK, why=error) from error
    except RecursionError as error:
        raise Unreadable(Cause.TOO_DEEP) from error
    except (msgspec.DecodeError, ValueError) as error:
        raise Unreadable(_what_else(text.strip())) from error


def _what_else(text: str) -> Cause:
    if not text:
        return Cause.EMPTY
    if text.startswith("%PDF"):
        return Cause.PDF
    if text.startswith("<<<<<<< ") or "\n<<<<<<< " in text:
        return Cause.CONFLICT
    if text.startswith("<"):
        return Cause.HTML
    is_cut_off = text.startswith("{") and not text.endswith("\n}")
    return Cause.CUT_OFF if is_cut_off else Cause.NOT_JSON
