"""Formats whose rows carry their own names: JSON Lines, JSON, SQuAD and Parquet."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.config.files import DataFile
from lexgraft.data.readers.fields import NAME_COLUMNS, Record, Wanted
from lexgraft.data.readers.lines import open_bytes, read_lines
from lexgraft.errors import UserError

Objects = Iterator[tuple[str, Any]]
SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def pick(objects: Iterable[tuple[str, Any]], wanted: Wanted) -> Iterator[Record]:
    located: dict[tuple[str, ...], dict[str, int]] = {}
    for place, row in objects:
        if not isinstance(row, dict):
            raise UserError(f"{place}: expected an object with named fields")
        row = flatten(row)
        names = tuple(row)
        if names not in located:
            located[names] = wanted.locate(names)
            if wanted.missing(located[names]):
                raise UserError(f"{place}: {wanted.complaint(names)} {NAME_COLUMNS}")
        yield Record(place, {role: row[names[index]] for role, index in located[names].items()})


def flatten(row: dict[str, Any]) -> dict[str, Any]:
    """A nested field can be named as `translation.en`."""
    flat = dict(row)
    for name, value in row.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in flatten(value).items()}
    return flat


def parse(text: str, file: DataFile, first_line: int) -> Any:
    try:
        content = json.loads(text)
        if SURROGATE_ESCAPE.search(text):
            json.dumps(content, ensure_ascii=False).encode()
        return content
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        raise UserError(f"{file.path}:{first_line}: {half} is half of a character") from None
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UserError(f"{file.path}:{line}: not JSON ({error.msg})") from None


def read_json_lines(file: DataFile) -> Objects:
    for number, line in read_lines(file):
        if line.strip():
            yield f"{file.path}:{number}", parse(line, file, number)


def read_json(file: DataFile) -> Objects:
    """SQuAD's nested layout, a list of rows, or JSON Lines under the suffix `.json`."""
    text = "".join(line for _, line in read_lines(file, keep_ends=True))
    if is_json_lines(text):
        yield from read_json_lines(file)
        return
    content = parse(text, file, 1)
    rows = content.get("data", [content]) if isinstance(content, dict) else content
    try:
        for number, row in enumerate(rows, 1):
            if "paragraphs" in row:
                yield from squad_questions(row, f"{file.path}: article {number}")
            else:
                yield f"{file.path}: row {number}", row
    except (KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{file.path}: neither SQuAD nor a list of rows ({error!r})") from None


def is_json_lines(text: str) -> bool:
    first, _, rest = text.strip().partition("\n")
    return first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{")


def squad_questions(article: dict[str, Any], place: str) -> Objects:
    for paragraph in article["paragraphs"]:
        for question in paragraph["qas"]:
            answers = {
                "text": [answer["text"] for answer in question["answers"]],
                "answer_start": [answer["answer_start"] for answer in question["answers"]],
            }
            row = {"title": article.get("title"), "context": paragraph["context"], **question}
            yield f"{place}, question {question.get('id')}", row | {"answers": answers}


def read_parquet(file: DataFile) -> Objects:
    with open_bytes(file) as stream:
        try:
            table = pq.ParquetFile(stream, pre_buffer=False)
            classes = class_names(table.schema_arrow)
            rows = (row for batch in table.iter_batches(1_000) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                named = {column: name_classes(row[column], classes[column]) for column in classes}
                yield f"{file.path}: row {number}", row | named
        except pa.ArrowException as error:
            raise UserError(f"{file.path}: not a readable Parquet file ({error})") from None


def class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """Datasets on the Hub store labels as numbers, and their names in the file's metadata."""
    notes = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    names = {}
    for column, feature in notes.get("info", {}).get("features", {}).items():
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if column in schema.names and isinstance(inner, dict) and "names" in inner:
            names[column] = inner["names"]
    return names


def name_classes(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [name_classes(item, names) for item in value]
    if isinstance(value, int):
        return names[value] if 0 <= value < len(names) else None
    return value
