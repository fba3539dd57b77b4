"""Read one language's numbers for words, or pairs of words in context, from any table."""

import math
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from lexgraft.config.probe_tasks import ProbeTask
from lexgraft.config.task_base import Layout, Part
from lexgraft.data.readers.fields import Record
from lexgraft.data.tasks.examples import tagging_row
from lexgraft.data.tasks.labels import apply_label_map
from lexgraft.data.tasks.records import Fields, read_part
from lexgraft.data.tasks.splits import Example, Notes, write_task
from lexgraft.errors import UserError
from lexgraft.spec.work import Work

LABEL = ["label", "labels", "value", "values", "score"]
PER_WORD = Fields(
    {"words": ["words", "tokens", "word", "token", "form"], "label": LABEL}, by_word=True
)
PER_PAIR = Fields(
    {"text": ["text", "sentence1"], "text_pair": ["text_pair", "sentence2"], "label": LABEL},
    {name: [name] for name in ("positions", "start1", "end1", "start2", "end2")},
)
SAME_SENSE = {"t": "yes", "true": "yes", "1": "yes", "f": "no", "false": "no", "0": "no"}


def run(work: Work) -> None:
    task: Any = TypeAdapter(ProbeTask).validate_python(work.values)
    write_task(work, task, partial(read_examples, task.type))


def read_examples(kind: str, part: Part, layout: Layout, notes: Notes) -> Iterator[Example]:
    by_word = kind == "regression"
    examples = []
    for record in read_part(part, layout, PER_WORD if by_word else PER_PAIR, notes.dropped):
        if not record.values:
            continue
        if by_word:
            row = tagging_row(record, notes.dropped)
        else:
            row = word_pair(record) | {"labels": [record.cell("label")]}
        if row:
            examples.append(Example(row, record.place, record.document, record.written))
    apply_label_map(examples, "labels", layout, {"_"})
    for example in examples:
        labels = example.row.pop("labels")
        if kind == "word_in_context":
            example.row["labels"] = [label and same_sense(label, example.place) for label in labels]
        else:
            example.row["values"] = [label and number(label, example.place) for label in labels]
        yield example


def same_sense(label: str, place: str) -> str:
    if label.lower() not in SAME_SENSE:
        raise UserError(f"{place}: the label {label!r} is not true or false. See `label_map`")
    return SAME_SENSE[label.lower()]


def number(label: str, place: str) -> float:
    try:
        if math.isfinite(value := float(label)):
            return value
    except ValueError:
        pass
    raise UserError(f"{place}: {label!r} is not a number. Write `_` for no value")


MARKED = re.compile(r"(.*?)<b>(.+?)</b>(.*)", re.DOTALL)


def word_pair(record: Record) -> dict[str, Any]:
    """Two words, each marked in a sentence of its own, as in WiC and SCWS."""
    words, first = marked_word(record, "text", 1)
    other_words, second = marked_word(record, "text_pair", 2)
    return {"words": words, "other_words": other_words, "first": [first], "second": [second]}


def marked_word(record: Record, role: str, side: int) -> tuple[list[str], int]:
    """The sentence's words and the index of the marked one."""
    text = record.cell(role)
    start, end = record.cell(f"start{side}"), record.cell(f"end{side}")
    positions = re.fullmatch(r"(\d+)-(\d+)", record.cell("positions").strip())
    if positions and int(positions[side]) < len(text.split()):
        return text.split(), int(positions[side])
    if start.isdecimal() and end.isdecimal() and int(end) <= len(text):
        before, word, after = text[: int(start)], text[int(start) : int(end)], text[int(end) :]
    else:
        before, word, after = match.groups() if (match := MARKED.fullmatch(text)) else ("", "", "")
    if not word.strip():
        raise UserError(
            f"{record.place}: no word of `{role}` is marked. Put it in <b> and </b>, or give "
            f"`positions`, or `start{side}` and `end{side}`, that lie within the sentence"
        )
    return [*before.split(), word.strip(), *after.split()], len(before.split())
