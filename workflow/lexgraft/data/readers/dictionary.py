"""Bilingual word lists."""

from collections import Counter

from lexgraft.config.files import DataFile
from lexgraft.data.readers.fields import name_key, squeeze
from lexgraft.data.readers.tables import HEADER_WITHIN, Row, read_rows, usual_delimiter
from lexgraft.errors import UserError

# A header looks like any pair, so it is known by these. Another one is a pair that does no harm.
FIRST_TITLES = {"word", "headword", "source", "src", "l1", "english", "eng", "en"}
SECOND_TITLES = {"translation", "target", "tgt", "trg", "l2", "english"}


def read_dictionary(file: DataFile, dropped: Counter[str]) -> list[tuple[str, str]]:
    """One pair a line, as a table of two columns, or with a space when neither side has one."""
    rows = read_rows(file, usual_delimiter(file), quoting=None)
    filled = [(number, [*map(squeeze, cells)]) for number, cells in rows if "".join(cells).strip()]
    start = _start(filled)
    dropped["title and header lines"] += start
    pairs = []
    for number, cells in filled[start:]:
        sides = _sides(cells)
        if len(sides) != 2:
            raise UserError(
                f"{file.path}:{number}: expected two columns, a word and its translation, and "
                f"found {len(sides)}"
            )
        pairs.append((sides[0], sides[1]))
    if not pairs:
        raise UserError(f"{file.path}: the word list is empty")
    return pairs


def _sides(cells: list[str]) -> list[str]:
    return cells[0].split() if len(cells) == 1 else [cell for cell in cells if cell]


def _start(rows: list[Row]) -> int:
    """How many rows stand above the first pair. A title has one cell."""
    top = [cells for _, cells in rows[:HEADER_WITHIN]]
    tabled = next((at for at, cells in enumerate(top) if sum(map(bool, cells)) > 1), 0)
    names = [*map(name_key, _sides(top[tabled]))] if top else []
    if len(names) == 2 and (names[0] in FIRST_TITLES or names[1] in SECOND_TITLES):
        return tabled + 1
    return next((at for at in range(tabled) if len(_sides(top[at])) == 2), tabled)
