"""Read the fields of one part of a task's data."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from lexgraft.config.files import DataFile
from lexgraft.config.layout import Column
from lexgraft.config.task_base import Layout, Part
from lexgraft.data.readers.fields import Record, Wanted
from lexgraft.data.readers.plain_text import refuse_markup
from lexgraft.data.readers.records import FORMATS, read_field, read_records
from lexgraft.errors import UserError
from lexgraft.spec.splits import first_path

# An example is tokenized whole, at some hundred bytes for each character.
LONGEST_ROW = 1_000_000


@dataclass
class Fields:
    """What a task type reads: each field's usual column names."""

    required: dict[str, Sequence[Column]]
    optional: dict[str, Sequence[Column]] = field(default_factory=dict)
    by_word: bool = False
    """Whether a text file or table has a word on each line, not an example."""


def format_of(file: DataFile, layout: Layout, by_word: bool) -> str:
    kind = layout.format or FORMATS.get(file.suffix, "text")
    return "columns" if by_word and kind in ("text", "csv", "tsv") else kind


def is_lines(part: Part, layout: Layout) -> bool:
    return all(format_of(file, layout, False) == "text" for file in part.files or [])


def read_part(
    part: Part, layout: Layout, fields: Fields, dropped: Counter[str]
) -> Iterator[Record]:
    """In reading order. A blank line gives a record with no values."""
    lines = part.lines or {}
    named = {role: [column] for role, column in (layout.columns or {}).items()}
    columns = {**fields.required, **fields.optional, **named}
    wanted = Wanted(
        {role: columns[role] for role in columns if role not in lines},
        fields.optional.keys() - named.keys(),
    )
    if lines and layout.where:
        raise UserError(f"{first_path(part)}: `where` cannot be combined with `lines`")

    def from_files() -> Iterator[Record]:
        for file in part.files or []:
            kind = format_of(file, layout, fields.by_word)
            if kind == "text" and layout.format is None and len(wanted.missing([])) > 1:
                kind = "tsv"
            elif kind == "text" and layout.format is None:
                refuse_markup(file)
            yield from read_records(file, kind, layout, wanted, dropped)

    records: Iterable[Record] = from_files()
    if lines:
        if not part.files and (missing := wanted.missing([])):
            raise UserError(f"{first_path(part)}: `lines` lacks `{missing[0]}`")
        sources = [list(read_field(file, role)) for role, file in lines.items()]
        records = map(
            joined,
            align([list(records), *sources] if part.files else sources, is_lines(part, layout)),
        )
    for record in records:
        if (document := record.values.pop("document", None)) is not None:
            record.document = str(document[0] if isinstance(document, list) else document)
        if sum(map(size_of, record.values.values())) > LONGEST_ROW:
            raise UserError(
                f"{record.place}: this example has more than {LONGEST_ROW:,} characters or words. "
                "If it is several, check the file's line ends, quotes and blank lines."
            )
        yield record


def size_of(value: object) -> int:
    return len(value) if isinstance(value, str | list) else 0


def joined(records: Sequence[Record]) -> Record:
    values = {role: value for record in records for role, value in record.values.items()}
    return Record(records[0].place, values, records[0].document, records[0].written)


def align(sources: list[list[Record]], only_lines: bool) -> list[tuple[Record, ...]]:
    """Rows that belong together, by position. Blank rows may follow the end of another file.

    A table's rows can be counted, so beside one, surplus blank lines are known to be stray.
    Between files of lines, each of them may as well be a missing translation.
    """
    filled = [[record for record in source if record.values] for source in sources]
    if not all(filled):
        place = next((rows[0].place for rows in filled if rows), "`lines`")
        raise UserError(f"{place}: a file that should run parallel to this one is empty")
    shortest = min(map(len, sources))
    if not any(record.values for source in sources for record in source[shortest:]):
        return list(zip(*sources, strict=False))
    if not only_lines and len(set(map(len, filled))) == 1:
        return list(zip(*filled, strict=True))
    sizes = "; ".join(f"{rows[-1].place} is row {len(rows):,}" for rows in sources)
    raise UserError(f"these files should have the same number of rows, but at their ends {sizes}")
