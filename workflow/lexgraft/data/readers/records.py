"""Read the wanted fields from a file of any format with rows."""

from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from lexgraft.config.files import DataFile
from lexgraft.config.layout import Column, RowLayout
from lexgraft.data.readers import objects
from lexgraft.data.readers.columns import read_columns
from lexgraft.data.readers.conllu import COLUMNS, Sentence, attributes, read_conllu
from lexgraft.data.readers.fields import Record, Wanted, name_key
from lexgraft.data.readers.lines import read_lines
from lexgraft.data.readers.tables import read_table
from lexgraft.data.readers.tmx import read_tmx
from lexgraft.errors import UserError
from lexgraft.spec.formats import SHEET_SUFFIXES, spell

FORMATS = {
    ".conllu": "conllu",
    ".conllulex": "conllu",
    ".conll": "columns",
    ".iob": "columns",
    ".iob2": "columns",
    ".bio": "columns",
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "squad",
    ".parquet": "parquet",
    ".tmx": "tmx",
    **dict.fromkeys(SHEET_SUFFIXES, "tsv"),
}
OBJECT_READERS = {
    "jsonl": objects.read_json_lines,
    "squad": objects.read_json,
    "parquet": objects.read_parquet,
    "tmx": read_tmx,
}
LEFT_OUT = "rows left out by `where`"


def read_records(
    file: DataFile, kind: str, layout: RowLayout, wanted: Wanted, dropped: Counter[str]
) -> Iterator[Record]:
    """The rows that `where` keeps. A blank line gives a record with no values."""
    if not layout.where:
        yield from read_all(file, kind, layout, wanted, dropped)
        return
    tests = {f"where {column}": column for column in layout.where}
    # Only some sentences may have a given comment, whereas a table's column has to be there.
    optional = wanted.optional | (tests.keys() if kind in ("conllu", "columns") else set())
    columns = wanted.columns | {role: [column] for role, column in tests.items()}
    for record in read_all(file, kind, layout, Wanted(columns, optional), dropped):
        values = {column: record.values.pop(role, None) for role, column in tests.items()}
        if not record.values or is_kept(values, layout):
            yield record
        else:
            dropped[LEFT_OUT] += 1


def is_kept(values: dict[str, Any], layout: RowLayout) -> bool:
    return all(
        values.get(column) is not None
        and any(
            fnmatchcase(str(spell(values[column])).strip().casefold(), pattern.casefold())
            for pattern in patterns
        )
        for column, patterns in (layout.where or {}).items()
    )


def read_all(
    file: DataFile, kind: str, layout: RowLayout, wanted: Wanted, dropped: Counter[str]
) -> Iterator[Record]:
    if kind in OBJECT_READERS:
        return objects.pick(OBJECT_READERS[kind](file), wanted)
    if kind == "conllu":
        return (conllu_record(sentence, wanted) for sentence in read_conllu(file))
    if kind == "columns":
        return read_columns(file, layout, wanted, dropped)
    if kind == "text":
        roles = wanted.missing([])
        if len(roles) != 1:
            raise UserError(
                f"{file.path}: plain text has one field a line, and {', '.join(roles)} are needed. "
                "If it is a table, set `format`."
            )
        return read_field(file, roles[0])
    return read_table(file, kind == "tsv", layout, wanted, dropped)


def read_field(file: DataFile, role: str) -> Iterator[Record]:
    for number, line in read_lines(file):
        yield Record(f"{file.path}:{number}", {role: line} if line.strip() else {})


def conllu_record(sentence: Sentence, wanted: Wanted) -> Record:
    values = {}
    for role, columns in wanted.columns.items():
        found = (conllu_value(sentence, column) for column in columns)
        if (value := next((value for value in found if value is not None), None)) is not None:
            values[role] = value
        elif role not in wanted.optional:
            raise UserError(
                f"{sentence.place}: {columns[0]!r} is neither a comment of this sentence nor one "
                f"of the columns {', '.join(COLUMNS)}"
            )
    return Record(sentence.place, values, sentence.document, sentence.written)


def conllu_value(sentence: Sentence, column: Column) -> list[str] | str | None:
    if isinstance(column, int):
        whole = all(column <= len(row) for row in sentence.rows)
        return [row[column - 1] for row in sentence.rows] if whole else None
    name, _, feature = column.partition(".")
    if name.lower() in ("feats", "misc") and feature:
        return [attributes(cell).get(feature, "_") for cell in sentence.column(name.lower())]
    if column.lower() in COLUMNS:
        return sentence.column(column.lower())
    if column == "text":
        return sentence.text
    key = name_key(column)
    return next((text for name, text in sentence.comments.items() if name_key(name) == key), None)
