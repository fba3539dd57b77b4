"""CoNLL columns: a word on each line, and a blank line after each sentence."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

from lexgraft.corpora.readers.conllu import Documents
from lexgraft.corpora.readers.fields import Record, Wanted
from lexgraft.corpora.readers.lines import read_lines
from lexgraft.corpora.readers.tables import Row, open_table
from lexgraft.errors import UserError
from lexgraft.study.schema.files import DataFile
from lexgraft.study.schema.layout import RowLayout

NEW_DOCUMENT = "-DOCSTART-"


def read_columns(
    file: DataFile, layout: RowLayout, wanted: Wanted, dropped: Counter[str]
) -> Iterator[Record]:
    """A field holds a column's cells, or the sentence's comment of that name."""
    rows, names = open_columns(file, layout, wanted, dropped)
    positions = wanted.locate(names)
    documents = Documents()
    comments: list[str] = []
    for filled, block in groupby(rows, key=lambda row: any(cell.strip() for cell in row[1])):
        words: list[list[str]] = []
        place = ""
        for number, cells in block if filled else ():
            if cells[0].strip() == NEW_DOCUMENT:
                comments.append("# newdoc")
            elif is_comment(cells, len(names)):
                comments.append(" ".join(cells))
            elif len(cells) < len(names) or any(cell.strip() for cell in cells[len(names) :]):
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
    starts = (line.rstrip() for _, line in read_lines(file))
    sample = [*islice((line for line in starts if line and line[0] != "#"), 50)]
    if not sample:
        raise UserError(f"{file.path}: the file holds no words")
    named = layout.header is None and wanted.by_name()
    tabs = any("\t" in line for line in sample)
    if file.suffix == ".csv" or (tabs and (named or layout.header is True)):
        # Quotation marks are words here, so they enclose cells only in CSV or when told to.
        quoting = file.suffix == ".csv" if layout.quoting is None else layout.quoting
        table = layout.model_copy(update={"quoting": quoting})
        if named and file.suffix != ".csv" and is_word_and_label(sample, wanted):
            return split_lines(file, "\t"), ["words", "label"]
        return open_table(file, tabs, table, wanted, dropped)
    separator = "\t" if tabs else None
    rows = split_lines(file, separator)
    width = Counter(len(line.split(separator)) for line in sample).most_common(1)[0][0]
    names = [f"column {number}" for number in range(1, width + 1)]
    if isinstance(layout.header, list):
        names = layout.header
    elif named and is_word_and_label(sample, wanted):
        names = ["words", "label"]
    elif layout.header or not wanted.missing(wanted.locate(sample[0].split(separator))) and named:
        names = next(cells for _, cells in rows if cells and cells[0][:1] != "#")
    if wanted.missing(wanted.locate(names)):
        raise UserError(
            f"{file.path}: {wanted.complaint(names)} Give the columns by number, as in "
            "`columns: {words: 1, label: 3}`."
        )
    return rows, names


def is_word_and_label(sample: list[str], wanted: Wanted) -> bool:
    """Two columns with no header need no names."""
    cells = [line.split("\t" if "\t" in line else None) for line in sample]
    has_header = any(wanted.locate(row).keys() >= {"words", "label"} for row in cells[:5])
    return not has_header and Counter(map(len, cells)).most_common(1)[0][0] == 2


def split_lines(file: DataFile, separator: str | None) -> Iterator[Row]:
    return ((number, line.split(separator)) for number, line in read_lines(file))


def is_comment(cells: list[str], width: int) -> bool:
    """`#` is also a word, and so is a hashtag: those fill the columns like any other."""
    if not cells[0].startswith("#"):
        return False
    spaced = " " in cells[0].strip()
    return spaced or len(cells) != width or (cells[0] == "#" and "=" in cells[2:3])
