"""CSV, TSV and spreadsheets."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from lexgraft.config.files import DataFile
from lexgraft.config.layout import RowLayout
from lexgraft.data.readers.fields import Record, Wanted, name_key
from lexgraft.data.readers.lines import LONGEST_LINE, read_lines
from lexgraft.data.readers.spreadsheets import read_sheet
from lexgraft.data.readers.totals import Row, without_totals
from lexgraft.errors import UserError
from lexgraft.spec.formats import SHEET_SUFFIXES

HEADER_WITHIN = 20
LONGEST_CELL_LINES = 1_000
# A quoted cell may hold tabs or line ends. One that holds both has swallowed other rows.
TSV_CELL = r'(?:"(?:[^"\t]|"")*+"|"(?:[^"\r\n]|"")*+"|[^"\t\r\n]*+)'
QUOTED_TSV_ROW = re.compile(rf"\ufeff?{TSV_CELL}(?:\t{TSV_CELL})*[\r\n]*")


def read_table(
    file: DataFile, tabs: bool, layout: RowLayout, wanted: Wanted, dropped: Counter[str]
) -> Iterator[Record]:
    rows, names = open_table(file, tabs, layout, wanted, dropped)
    positions = wanted.locate(names)
    header = [name_key(name) for name in names]
    path = str(file.path)
    for number, cells in rows:
        place = f"{path}:{number}"
        if not is_filled(cells):
            yield Record(place, {})
        elif not fits(cells, len(names)):
            raise UserError(f"{place}: {len(cells)} cells in a table of {len(names)} columns")
        elif name_key(cells[0]) == header[0] and [*map(name_key, cells[: len(names)])] == header:
            dropped["repeated headers"] += 1
        else:
            yield Record(place, {role: cells[position] for role, position in positions.items()})


def is_filled(cells: list[str]) -> bool:
    return bool("".join(cells).strip())


def fits(cells: list[str], width: int) -> bool:
    """Spreadsheets may add empty cells after the last column."""
    return len(cells) == width or (len(cells) > width and not is_filled(cells[width:]))


def open_table(
    file: DataFile, tabs: bool, layout: RowLayout, wanted: Wanted, dropped: Counter[str]
) -> tuple[Iterator[Row], list[str]]:
    """The rows under the header, and the columns' names. The delimiter is the one that fits."""
    if layout.header is None and not wanted.by_name():
        raise UserError(
            f"{file.path}: the columns are given by number, so say whether the first row is a "
            "header, with `header: true` or `header: false`"
        )
    has_header = layout.header is None or layout.header is True
    searched = HEADER_WITHIN if has_header and wanted.by_name() else 1
    faults: list[tuple[int, str]] = []
    for delimiter in "\t,;" if tabs else ",;\t":
        rows = read_rows(file, delimiter, layout.quoting)
        filled = (row for row in rows if is_filled(row[1]))
        try:
            for skipped, (number, cells) in enumerate(islice(filled, searched)):
                names = column_names(cells, layout)
                if fault := misfit(names, cells, wanted):
                    faults.append((len(wanted.locate(names)), f"{file.path}:{number}: {fault}"))
                    continue
                if not has_header:
                    return read_rows(file, delimiter, layout.quoting), names
                refuse_twins(names, wanted, f"{file.path}:{number}")
                dropped["lines above the header"] += skipped
                again = read_rows(file, delimiter, layout.quoting)
                return without_totals(rows, again, dropped), names
        except csv.Error as error:
            faults.append((0, str(error)))
    if not faults:
        raise UserError(f"{file.path}: the file is empty")
    raise UserError(
        f"{max(faults, key=lambda fault: fault[0])[1]} Name the columns to read in the config; "
        "a file with no header row also needs `header: [names]`."
    )


def column_names(cells: list[str], layout: RowLayout) -> list[str]:
    if isinstance(layout.header, list):
        return layout.header
    if layout.header is False:
        return [f"column {number}" for number in range(1, len(cells) + 1)]
    return filled_part(cells)


def filled_part(cells: list[str]) -> list[str]:
    last = max(index for index, cell in enumerate(cells) if cell.strip())
    return cells[: last + 1]


def misfit(names: list[str], cells: list[str], wanted: Wanted) -> str | None:
    if len(cells) < len(names):
        return f"{len(cells)} cells, where `header` names {len(names)} columns."
    return wanted.complaint(names) if wanted.missing(wanted.locate(names)) else None


def refuse_twins(names: list[str], wanted: Wanted, place: str) -> None:
    keys = [name_key(name) for name in names]
    for role, position in wanted.locate(names).items():
        if isinstance(wanted.columns[role][0], str) and keys.count(keys[position]) > 1:
            raise UserError(f"{place}: two columns are named {names[position]!r}")


def usual_delimiter(file: DataFile) -> str:
    """A tab, unless most of the first lines have none and do have another."""
    if file.suffix in SHEET_SUFFIXES:
        return "\t"
    lines = [*islice((line for _, line in read_lines(file) if line.strip()), 100)]
    found = (mark for mark in "\t;," if 2 * sum(mark in line for line in lines) > len(lines))
    return next(found, "\t")


def read_rows(file: DataFile, delimiter: str, quoting: bool | None) -> Iterator[Row]:
    """Each row's first line and its cells. Bad quoting raises `csv.Error`, naming the line."""
    if file.suffix in SHEET_SUFFIXES:
        yield from read_sheet(file)
        return
    if quoting is None:
        quoting = delimiter != "\t" or keeps_quoting_rules(file)
    if not quoting:
        yield from ((number, line.split(delimiter)) for number, line in read_lines(file))
        return
    csv.field_size_limit(LONGEST_LINE)
    lines = (line for _, line in read_lines(file, keep_ends=True))
    # Whoever types a space after the header's commas also types one before an opening quote.
    first = next((line for _, line in read_lines(file) if delimiter in line), "")
    spaced = f"{delimiter} " in first
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=spaced)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise BadQuoting(
            f"{file.path}:{number}: a quoted cell does not end properly ({error}). If quotes are "
            "ordinary characters in this file, set `quoting: false`."
        ) from None


class BadQuoting(UserError, csv.Error):
    """Fatal in the body of a table; above it, a sign that the delimiter is another."""


def keeps_quoting_rules(file: DataFile) -> bool:
    row: list[str] = []
    quotes = 0
    for _, line in read_lines(file, keep_ends=True):
        row.append(line)
        quotes += line.count('"')
        if quotes % 2 == 0:
            if quotes and not QUOTED_TSV_ROW.fullmatch("".join(row)):
                return False
            row, quotes = [], 0
        elif len(row) > LONGEST_CELL_LINES:
            return False
    return not row
