"""The table of grades, as CSV and as a workbook."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

import xlsxwriter

from grader.common.words import number, printable
from grader.records.record import Decision
from grader.records.results import Gradesheet

Cell = str | float | None
_FORMULA = re.compile(r"\s*[=+@-](?![\d.,]*$)")


def grade_table(sheet: Gradesheet) -> list[list[Cell]]:
    ids = [item.id for item in sheet.items]
    has_bonus = any(result.bonus for result in sheet.results)
    shown = {"passed": sheet.has_pass_mark, "grade": sheet.has_grades, "bonus": has_bonus}
    optional = [title for title in shown if shown[title]]
    table: list[list[Cell]] = [
        ["student", *ids, "total", "status", "note", "name", "deduction", *optional]
    ]
    for result in sheet.results:
        points: Sequence[Cell] = [
            None if item.is_pending else item.points for item in result.items
        ] or [None] * len(ids)
        deduction = round(sum(each.points for each in result.deductions), 6) or None
        words = [result.status, printable(result.note), result.name]
        more: dict[str, Cell] = {
            "passed": {True: "yes", False: "no", None: ""}[result.passed],
            "grade": result.grade,
            "bonus": result.bonus.points if result.bonus else None,
        }
        table.append(
            [result.student, *points, result.total, *words, deduction, *map(more.get, optional)]
        )
    return table


def with_columns(
    table: list[list[Cell]], columns: Sequence[Sequence[Mapping[str, str]]]
) -> list[list[Cell]]:
    """The table with the roster's columns. `columns` has them for each person in each row."""
    titles = list(dict.fromkeys(title for row in columns for person in row for title in person))
    header = [printable(title + " (roster)" * (title in table[0])) for title in titles]
    cells = [
        [printable("; ".join(person.get(title, "") for person in row)) for title in titles]
        for row in columns
    ]
    return [[*old, *new] for old, new in zip(table, [header, *cells], strict=True)]


def decisions_csv(decisions: Iterable[Decision]) -> bytes:
    """In the form that --overrides reads."""
    header = ["student", "item", "points", "comment", "tutor", "time", "source", "judged"]
    rows = [
        [*each.row, each.tutor, f"{each.time:%Y-%m-%d %H:%M}", "; ".join(each.sources), each.judged]
        for each in decisions
    ]
    return as_csv([header, *rows], "utf-8-sig")


def as_csv(table: Iterable[Sequence[Cell]], encoding: str = "utf-8") -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([_csv_cell(cell) for cell in row] for row in table)
    return buffer.getvalue().encode(encoding)


def _csv_cell(cell: Cell) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else number(cell)
    # A German Excel splits at semicolons, so a formula could begin after one too.
    return re.sub(r";(?=[=+@-])", "; ", f"'{cell}" if _FORMULA.match(cell) else cell)


def as_xlsx(table: list[list[Cell]]) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        worksheet = workbook.add_worksheet("grades")
        worksheet.set_row(0, None, workbook.add_format({"bold": True}))
        for row, cells in enumerate(table):
            for column, cell in enumerate(cells):
                if isinstance(cell, str) and cell:
                    worksheet.write_string(row, column, cell)  # `write` would look for formulas
                elif cell or cell == 0:
                    worksheet.write_number(row, column, cell)
        for column, cells in enumerate(map(list, zip(*table, strict=True))):
            worksheet.set_column(column, column, min(60, 3 + max(len(str(c or "")) for c in cells)))
        worksheet.freeze_panes(1, 1)
        worksheet.autofilter(0, 0, len(table) - 1, len(table[0]) - 1)
    return buffer.getvalue()
