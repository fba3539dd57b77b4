"""CoNLL columns: a word on each line, and a blank line after each sentence."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice, tee

from lexgraft.config.files import DataFile
from lexgraft.config.layout import RowLayout
from lexgraft.data.readers.conllu import Documents
from lexgraft.data.readers.fields import Record, Wanted, name_key
from lexgraft.data.readers.lines import read_lines
from lexgraft.data.readers.tables import (
    HEADER_WITHIN,
    Row,
    filled_part,
    fits,
    is_filled,
    open_table,
    read_rows,
)
from lexgraft.errors import UserError

NEW_DOCUMENT = "-DOCSTART-"
WORDS = ["words", "tokens", "word", "token", "form"]


def read_columns(
    file: DataFile, layout: RowLayout, wanted: Wanted, dropped: Counter[str]
) -> Iterator[Record]:
    """A field holds a column's cells, or the sentence's comment of that name."""
    rows, names = open_columns(file, layout, wanted, dropped)
    positions = wanted.locate(names)
    documents = Documents()
    comments: list[str] = []
    for filled, block in groupby(rows, key=lambda row: is_filled(row[1])):
        words: list[list[str]] = []
        place = ""
        for number, cells in block if filled else ():
            if cells[0].strip() == NEW_DOCUMENT:
                comments.append("# newdoc")
            elif not words and is_comment(cells, len(names)):
                comments.append(" ".join(cells))
            elif not fits(cells, len(names)):
                raise UserError(f"{file.path}:{number}: {len(cells)} columns, not {len(names)}")
            else:
                place = place or f"{file.path}:{number}"
                words.append(cells)
        if words:
            notes = documents.comments(comments, place)
            noted = {role: [*notes.values()][at] for role, at in wanted.locate([*notes]).items()}
            values = {role: [row[at].strip() for row in words] for role, at in positions.items()}
            comments = []
            yield Record(place, noted | values, documents.current)


def open_columns(
    file: DataFile, layout: RowLayout, wanted: Wanted, dropped: Counter[str]
) -> tuple[Iterator[Row], list[str]]:
    """The rows under the header, if there is one, and the columns' names."""
    if file.suffix == ".csv":
        return open_table(file, False, layout, wanted, dropped)
    lines = (line.strip() for _, line in read_lines(file))
    sample = [*islice((line for line in lines if line and line[0] != "#"), 100)]
    separator = "\t" if any("\t" in line for line in sample) else None
    spaced = ((number, line.split()) for number, line in read_lines(file))
    rows = read_rows(file, separator, layout.quoting) if separator else spaced
    rows, ahead = tee(rows)
    words = (row for row in ahead if is_filled(row[1]) and row[1][0][:1] != "#")
    top = [*islice(words, len(sample))]
    if not top:
        raise UserError(f"{file.path}: the file holds no words")
    first = [filled_part(cells) for _, cells in top]

    def under(header: int) -> Iterator[Row]:
        dropped["lines above the header"] += header
        return (row for row in rows if row[0] > top[header][0])

    if layout.header is True or (layout.header is None and wanted.by_name()):
        for skipped, names in enumerate(first[:HEADER_WITHIN]):
            if not wanted.missing(wanted.locate(names)):
                return under(skipped), names
    width = Counter(map(len, first)).most_common(1)[0][0]
    names = ["words", "label"] if width == 2 else [f"column {n}" for n in range(1, width + 1)]
    names = layout.header if isinstance(layout.header, list) else names
    if wanted.missing(wanted.locate(names)):
        raise UserError(
            f"{file.path}: {wanted.complaint(names)} Give the columns by number, as in "
            "`columns: {words: 1, label: 3}`."
        )
    if layout.header is None and seems_a_header(*first):
        raise UserError(
            f"{file.path}:{top[0][0]}: this line may be a header or a word. Say which, "
            "with `header: true` or `header: false`."
        )
    return under(0) if layout.header is True else rows, names


def seems_a_header(first: list[str], *others: list[str]) -> bool:
    """It has a usual title for words, and no cell of it comes again, as a tag would."""
    repeats = (a == b for cells in others for a, b in zip(first, cells, strict=False))
    return any(name_key(cell) in WORDS for cell in first) and not any(repeats)


def is_comment(cells: list[str], width: int) -> bool:
    """`#` is also a word, and so is a hashtag: those fill the columns like any other."""
    if not cells[0].startswith("#"):
        return False
    spaced = " " in cells[0].strip()
    return spaced or not fits(cells, width) or (cells[0] == "#" and "=" in cells[2:3])
