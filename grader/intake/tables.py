"""The one reader for tables that instructors bring, however they were saved."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from grader.common.decoding import decode
from grader.common.errors import Refusal

TABLE_MB = 20
_TITLE_ROWS = 30
_END = "\uffff"  # put after a CSV's last line: an open quotation swallows it
Columns = Mapping[str, Sequence[str]]  # our name for a column, and the headers it may have


def fold(text: str) -> str:
    """For comparing words whatever their case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", text).casefold())


@dataclass
class Row:
    place: str
    cells: list[str]
    columns: dict[str, int]
    header: list[str]
    hides_percent: bool = False  # 20% would read as 0.2

    def __getitem__(self, column: str) -> str:
        return self.cells[self.columns[column]] if column in self.columns else ""

    def others(self, *also: str) -> dict[str, str]:
        """The cells, by their headers, in the columns that nobody asked for and in `also`."""
        taken = {index for column, index in self.columns.items() if column not in also}
        pairs = enumerate(zip(self.header, self.cells, strict=False))
        return {title: cell for index, (title, cell) in pairs if title and index not in taken}

    def refusal(self, why: str) -> Refusal:
        return Refusal(f"{self.place}: {why}")

    def number(self, column: str, unit: str = "") -> float:
        """`unit` is a pattern for what may follow the number."""
        text = re.sub(f"(?i)({unit})$", "", self[column])
        text = "".join(text.split()).replace("\u2212", "-").replace("\u2013", "-")
        if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text):
            raise self.refusal(f"{text!r} could be thousands; write at most two decimals.")
        if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([Ee][+-]?\d\d?)?", text):
            raise self.refusal(f"{self[column]!r} under {column} is not a number.")
        return float(text.replace(",", "."))


@dataclass
class Table:
    path: Path
    header: list[str]
    columns: dict[str, int]
    rows: list[Row]
    delimiter: str


class Sheets:
    """A file's possible readings: each sheet of a workbook, or a CSV with each delimiter."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.stat().st_size > TABLE_MB << 20:
                raise Refusal(f"{path} is larger than the limit of {TABLE_MB} MB for tables.")
            self.readings = list(_readings(path))
            self.hides_percent = _hides_percent(path)
        except (OSError, CalamineError, csv.Error, zipfile.BadZipFile) as error:
            raise Refusal(f"{path} cannot be read as a table: {error}") from error

    def table(self, required: Columns, optional: Columns) -> Table | None:
        """The table under the first row that has the required headers."""
        found = []
        for delimiter, lines in self.readings:
            for start, header in enumerate(lines[:_TITLE_ROWS]):
                columns = self._locate(header, {**required, **optional})
                if set(required) <= set(columns):
                    found.append((len(columns), delimiter, start, columns, lines))
        if not found:
            return None
        _, delimiter, start, columns, lines = max(found, key=lambda entry: entry[0])
        if not delimiter and len({id(f[4]) for f in found if f[0] == len(columns)}) > 1:
            raise Refusal(f"{self.path} has several sheets with such a table; keep only one.")
        header = lines[start]
        width = max(n for n, cell in enumerate(header) if cell) + 1
        for column in columns.values():
            if [fold(cell) for cell in header].count(fold(header[column])) > 1:
                raise Refusal(f"{self.path} has the column {header[column]!r} twice.")
        rows = []
        for number, cells in enumerate(lines[start + 1 :], start + 2):
            place, padded = f"{self.path}, row {number}", (cells + [""] * width)[:width]
            row = Row(place, padded, columns, header, self.hides_percent)
            if any(cells[width:]):
                raise row.refusal("more cells than the header has. Are quotation marks missing?")
            if _END in "".join(cells):
                raise row.refusal("a quotation mark is opened and never closed.")
            if any(cells) and cells != header:
                rows.append(row)
        return Table(self.path, header[:width], columns, rows, delimiter)

    @staticmethod
    def _locate(header: list[str], wanted: Columns) -> dict[str, int]:
        folded = [fold(cell) for cell in header]
        return {
            column: folded.index(present[0])
            for column, names in wanted.items()
            if (present := [fold(name) for name in names if fold(name) in folded])
        }


def _readings(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        yield from _excel_sheets(path)
        return
    if path.suffix.lower() in (".xls", ".ods"):
        with CalamineWorkbook.from_path(path) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                lines = sheet.to_python(skip_empty_area=False)
                yield "", [[_text(cell) for cell in line] for line in lines]
        return
    text = f"{decode(path.read_bytes())}\n{_END}"
    csv.field_size_limit(TABLE_MB << 21)
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
        )
        yield delimiter, [[_text(cell) for cell in line] for line in reader if line != [_END]]


def _hides_percent(path: Path) -> bool:
    """calamine gives no cell's format. An .ods at least says whether it has any percentage."""
    if path.suffix.lower() == ".ods":
        return b'value-type="percentage"' in zipfile.Path(path, "content.xml").read_bytes()
    return path.suffix.lower() == ".xls"


def _excel_sheets(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """Through openpyxl, which alone can tell 20% from 0.2."""
    import openpyxl  # slow to import

    def shown(cell: Any) -> str:
        if isinstance(cell.value, int | float) and "%" in cell.number_format:
            return f"{cell.value * 100:.10g}%"
        return "" if cell.value is None else _text(cell.value)

    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                yield "", [list(map(shown, line)) for line in sheet.iter_rows()]
    except Exception as error:
        raise Refusal(f"{path} cannot be read as a table: {error}") from error


def _text(cell: object) -> str:
    text = re.sub(r"^(\d+)\.0$", r"\1", str(cell))  # an id that has passed through a float
    return unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b")
