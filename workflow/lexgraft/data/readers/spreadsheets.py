"""The rows of a workbook's first sheet."""

from collections.abc import Iterator
from typing import Any

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import open_bytes
from lexgraft.errors import UserError
from lexgraft.spec.formats import spell


def read_sheet(file: DataFile) -> Iterator[tuple[int, list[str]]]:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise UserError(
            f"{file.path}: reading spreadsheets needs `pip install python-calamine`"
        ) from None
    with open_bytes(file) as stream:
        try:
            book = CalamineWorkbook.from_filelike(stream)
            sheet = book.get_sheet_by_index(0, load_merged_cells=False)
        except CalamineError as error:
            raise UserError(f"{file.path}: not a readable spreadsheet ({error})") from None
    for number, cells in enumerate(sheet.to_python(skip_empty_area=False), 1):
        yield number, [*map(_as_shown, cells)]


def _as_shown(value: Any) -> str:
    """A sheet stores 3 as 3.0."""
    return str(spell(int(value) if isinstance(value, float) and value.is_integer() else value))
