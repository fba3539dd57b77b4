"""CoNLL columns: a word on each line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice, takewhile, tee

from lexgraft.config.files import DataFile
from lexgraft.config.layout import RowLayout
from lexgraft.data.readers.conllu import Documents
from lexgraft.data.readers.fields import Record, Wanted, name_key
from lexgraft.data.readers.lines import read_lines
from lexgraft.data.readers.spreadsheets import read_sheet
from lexgraft.data.readers.tables import (
    HEADER_WITHIN,
    Row,
    filled_part,
    fits,
    is_filled,
    open_table,
    read_rows,
)
from lexgraft.data.readers.totals import without_totals
from lexgraft.errors import UserError
from lexgraft.spec.formats import SHEET_SUFFIXES

NEW_DOCUMENT = "-DOCSTART-"
COMMENT_KEY = re.compile(r"#\s*([^\W\d][\w.:-]*?):?(?=[\s=]|$)")
WITH_COLON = re.compile(r"^(#\s*[\w.-]+): ")
STATED_KEY = re.compile(r"^# +([\w.:-]+?)(?: =|:) ")
SAMPLED_LINES = 2_000
WORDS = ["words", "tokens", "word", "token", "form"]
SENTENCE_IDS = ["sentence_id", "sent_id", "sentence_idx", "sentence #", "sentence"]


def read_columns(
    file: DataFile, layout: RowLayout, wanted: Wanted, dropped: Counter[str]
) -> Iterator[Record]:
    """A field holds a column's cells, or the sentence's comment of that name."""
    keys = usual_comments(file)
    named = {role: at for role, at in wanted.columns.items() if isinstance(at[0], str)}
    # Words and their tags stand in columns, whatever the comments are called.
    commented = {} if "words" in wanted.columns else Wanted(named).locate(keys)
    others = {role: at for role, at in wanted.columns.items() if role not in commented}
    in_columns = Wanted(others, wanted.optional)
    rows, names = open_columns(file, layout, in_columns, dropped)
    positions = in_columns.locate(names)
    numbered = Wanted({"sentence": SENTENCE_IDS}).locate(names).get("sentence")
    if numbered is not None and numbered not in positions.values():
        rows = parted(rows, numbered, len(names))
    documents = Documents()
    comments: list[str] = []
    for filled, block in groupby(rows, key=lambda row: is_filled(row[1])):
        words: list[list[str]] = []
        place = ""
        for number, cells in block if filled else ():
            if cells[0].strip() == NEW_DOCUMENT:
                comments.append("# newdoc")
            elif not words and is_comment(cells, len(names), keys):
                comments.append(WITH_COLON.sub(r"\1 = ", " ".join(cells)))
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


def parted(rows: Iterator[Row], column: int, width: int) -> Iterator[Row]:
    """With a blank row before each new sentence id, which may stand at the first word alone."""
    current = ""
    for number, cells in rows:
        if fits(cells, width) and cells[column].strip() not in ("", current):
            current = cells[column].strip()
            yield number, []
        yield number, cells


def open_columns(
    file: DataFile, layout: RowLayout, wanted: Wanted, dropped: Counter[str]
) -> tuple[Iterator[Row], list[str]]:
    """The rows under the header, if there is one, and the columns' names."""
    if file.suffix == ".csv":
        return open_table(file, False, layout, wanted, dropped)
    lines = (line.strip() for line in _lines(file))
    sample = [*islice((line for line in lines if line and line[0] != "#"), 100)]
    separator = "\t" if any("\t" in line for line in sample) else None

    def read() -> Iterator[Row]:
        spaced = enumerate(map(str.split, _lines(file)), 1)
        return read_rows(file, separator, layout.quoting) if separator else spaced

    rows, ahead = tee(read())
    words = (row for row in ahead if is_filled(row[1]) and row[1][0][:1] != "#")
    top = [*islice(words, len(sample))]
    if not top:
        raise UserError(f"{file.path}: the file holds no words")
    first = [filled_part(cells) for _, cells in top]

    def under(header: int) -> Iterator[Row]:
        dropped["lines above the header"] += header
        return without_totals((row for row in rows if row[0] > top[header][0]), read(), dropped)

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


def _lines(file: DataFile) -> Iterator[str]:
    if file.suffix in SHEET_SUFFIXES:
        return ("\t".join(cells) for _, cells in read_sheet(file))
    return (line for _, line in read_lines(file))


def seems_a_header(first: list[str], *others: list[str]) -> bool:
    """It has a usual title for words, and no cell of it comes again, as a tag would."""
    repeats = (a == b for cells in others for a, b in zip(first, cells, strict=False))
    return any(name_key(cell) in WORDS for cell in first) and not any(repeats)


def usual_comments(file: DataFile) -> list[str]:
    """The keys of the comments that open most sentences, such as `id` in `# id 7`."""
    lines = (line.strip() for line in islice(_lines(file), SAMPLED_LINES))
    blocks = [[*block] for filled, block in groupby(lines, bool) if filled]
    keys: Counter[str] = Counter()
    for block in blocks:
        opening = takewhile(lambda line: line.startswith("#"), block)
        keys.update({match[1] for line in opening if (match := COMMENT_KEY.match(line))})
    # In `# O`, what follows the mark is the tag of a word.
    cells = {
        cell for block in blocks for line in block if line[0] != "#" for cell in line.split()[1:]
    }
    stated = {key for block in blocks for line in block for key in STATED_KEY.findall(line)}
    return [
        key
        for key, count in keys.items()
        if key in stated or (count > max(1, len(blocks) / 2) and key not in cells)
    ]


def is_comment(cells: list[str], width: int, keys: list[str]) -> bool:
    """`#` is also a word, and so is a hashtag: those fill the columns like any other."""
    if not cells[0].startswith("#"):
        return False
    key = COMMENT_KEY.match(" ".join(cells))
    return (
        " " in cells[0].strip()
        or not fits(cells, width)
        or bool(key and key[1] in keys)
        or (cells[0] == "#" and "=" in cells[2:3])
    )
