"""Reads the code out of a notebook. Of the outputs, only those of self-checks are looked at."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from grader.common.decoding import decode
from grader.common.errors import Cause, Unreadable
from grader.common.words import LANGUAGES, printable
from grader.definition.cells import GUARD, HELPERS_BEGIN, HIDDEN, METADATA_KEY
from grader.definition.editions import text_traces
from grader.definition.lab import Lab
from grader.intake.ticks import ticked_items
from grader.records.hand_ins import Notebook

CODE_MB = 2
CELLS = 5000
_LENIENT_BYTES = 10 << 20
_WRITTEN = 50_000  # characters of an answer that a person marks
# How each statement of the helper cell begins and ends.
_HELPER_STATEMENTS = [
    ("from types import ModuleType", ""),
    ('lab = ModuleType("lab")', ""),
    ("exec(compile(", "dont_inherit=True), vars(lab))\n"),
    ("lab.connect(globals(), r'''", "}''')"),
]
_RUN = re.compile(r"^%run\b.*?([\w-]+\.i?py)\b.*$", re.MULTILINE)
_WRITE = re.compile(r"\s*%%(?:write)?file +\S*?([\w-]+\.i?py) *\n")


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] | None = None
    outputs: msgspec.Raw = msgspec.Raw()
    id: Any = None


class _Stamp(msgspec.Struct):
    language: Any = None
    lab: Any = "smoothing"  # hand-outs of 0.1.0 do not name their lab
    edition: Any = ""
    code: Any = ""


class _Metadata(msgspec.Struct):
    stamp: _Stamp | None = msgspec.field(default=None, name=METADATA_KEY)


class _File(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata | None = None


def read_notebook(
    data: bytes, lab: Lab, script: Callable[[str], str | None] = lambda name: None
) -> Notebook:
    """`script` gives the source of a file that was handed in with it, for `%run`."""
    file = _parse(data)
    if len(file.cells) > CELLS:
        raise Unreadable(Cause.TOO_MUCH_CODE, mb=CODE_MB, cells=CELLS)
    cells = [(cell, _source(cell)) for cell in file.cells]
    sources = [source for cell, source in cells if cell.cell_type == "code"]
    code, size = [], 0
    for source in _with_scripts(without_display(sources, lab), script):
        code.append(source)
        if (size := size + len(source)) > CODE_MB << 20:
            raise Unreadable(Cause.TOO_MUCH_CODE, mb=CODE_MB, cells=CELLS)

    stamp = (file.metadata and file.metadata.stamp) or _Stamp()
    texts = {source.strip() for _, source in cells}
    shared = {language: len(texts & lab.shipped_cells[language]) for language in LANGUAGES}
    is_stamped = stamp.language in LANGUAGES
    language = stamp.language if is_stamped else max(shared, key=shared.__getitem__)
    shipped = lab.shipped_cells[language]
    own = "\n".join(source for source in code if source.strip() not in shipped)
    found = re.findall(rf"^[ \t]*(?:def +)?({'|'.join(lab.names)}) *[(=\[]", own, re.MULTILINE)
    is_foreign = stamp.lab != lab.name if is_stamped else not shared[language]
    if is_foreign and not found:
        raise Unreadable(Cause.OTHER_LAB)
    prose = [
        text for cell, text in cells if cell.cell_type != "code" and text.strip() not in shipped
    ]
    ticks = {item for cell, source in cells for item in ticked_items(source, cell.outputs, lab)}
    traces = text_traces(text for cell, text in cells if cell.cell_type != "code")
    if is_stamped:
        traces.append(" ".join(printable(f"edition {stamp.edition} {stamp.code}").split()[:3])[:99])
    written = _written(cells, lab, shipped) if lab.manual_prompts else {}
    return Notebook(
        code,
        "\n".join(prose)[: CODE_MB << 20],
        language,
        sorted(ticks),
        traces,
        written,
        has_hidden_tests=any(HIDDEN in text and "in_kernel" in text for text in sources),
        is_blank=not written and not re.search(rf"\b({'|'.join(lab.names)})\b|%run|import \*", own),
        is_doubtful=is_foreign and all(map(str.isalpha, found)),  # words that any lab might use
    )


def _written(cells: list[tuple[_Cell, str]], lab: Lab, shipped: set[str]) -> dict[str, str]:
    """For each item that a person marks, the student's own cells from its question to the next."""
    parts: dict[str, list[str]] = {}
    item = None
    for cell, source in cells:
        item = cell.id if cell.id in list(lab.manual_prompts.values()) else item
        if source.strip() not in shipped:
            parts.setdefault(item or "", []).append(source)
        elif source.strip() in lab.manual_prompts or "✏️" not in source:
            # Any of the lab's cells ends an answer, except a blank answer cell with its ✏️.
            item = lab.manual_prompts.get(source.strip())
    return {item: "\n\n".join(own)[:_WRITTEN] for item, own in parts.items() if item}


def without_display(code: list[str], lab: Lab) -> list[str]:
    def is_display(source: str) -> bool:
        call, _, rest = source.strip().partition(GUARD)
        return call in lab.display_cells and not rest.partition(HIDDEN)[0].strip().count("\n")

    own = (_without_helpers(source) for source in code if not is_display(source))
    return [source for source in own if source.strip()]


def _without_helpers(source: str) -> str:
    """Keeps whatever a student has typed between the helper cell's own statements."""
    for begin, end in _HELPER_STATEMENTS if HELPERS_BEGIN in source else []:
        before, _, rest = source.partition(begin)
        if (stop := rest.find(end)) >= 0:
            source = before + rest[stop + len(end) :]
    return source if HELPERS_BEGIN not in source or re.search(r"(?m)^\s*[^#\s]", source) else ""


def _with_scripts(code: list[str], script: Callable[[str], str | None]) -> Iterator[str]:
    """Each script that is run by `%run` becomes a cell in that place."""
    written: dict[str, str] = {}
    for source in code:
        if found := _WRITE.match(source):
            written[found[1]] = source[found.end() :]
        start = 0
        for found in _RUN.finditer(source) if not source.lstrip().startswith("%%") else []:
            if text := written.get(found[1]) or script(found[1]):
                yield from (source[start : found.start()], text.replace("\r\n", "\n"))
                start = found.end()
        yield source[start:]


def _source(cell: _Cell) -> str:
    source = "".join(cell.source) if isinstance(cell.source, list) else cell.source or ""
    return source.replace("\r\n", "\n").replace("\r", "\n") if "\r" in source else source


def _parse(data: bytes) -> _File:
    with suppress(ValueError, RecursionError):  # as Jupyter saves it, which needs no decoding
        return msgspec.json.decode(data, type=_File)
    text = decode(data)
    try:
        try:
            return msgspec.json.decode(text, type=_File)
        except msgspec.DecodeError:
            # The lenient way builds every output in memory, hence its lower limit.
            if len(text) > _LENIENT_BYTES:
                raise
            return _parse_leniently(text)
    except msgspec.ValidationError as error:
        raise Unreadable(Cause.NOT_NOTEBOOK, why=error) from error
    except RecursionError as error:
        raise Unreadable(Cause.TOO_DEEP) from error
    except (msgspec.DecodeError, ValueError) as error:
        raise Unreadable(_what_else(text.strip())) from error


def _parse_leniently(text: str) -> _File:
    """Also takes older formats, and the NaN and half surrogates that Python's json writes."""
    data = json.loads(text, strict=False)
    if isinstance(data, dict) and "worksheets" in data:
        import nbformat  # slow to import, and rarely needed

        try:
            data = nbformat.reads(json.dumps(data), as_version=4)
        except Exception as error:
            raise Unreadable(Cause.NOT_NOTEBOOK, why=type(error).__name__) from error
    cells = data.get("cells") if isinstance(data, dict) else None
    for cell in cells if isinstance(cells, list) else []:
        if isinstance(cell, dict):
            cell["outputs"] = msgspec.Raw(json.dumps(cell.get("outputs")))
    file = msgspec.convert(data, _File)
    for cell in file.cells:
        cell.source = _source(cell).encode(errors="replace").decode()
    return file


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
