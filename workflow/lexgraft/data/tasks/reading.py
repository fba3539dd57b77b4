"""Read a part of a task's data into examples, for each type of task."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.config.task_base import LabelledTask, Layout, Part
from lexgraft.data.readers.columns import WORDS
from lexgraft.data.readers.fields import Record
from lexgraft.data.tasks import examples as task_examples
from lexgraft.data.tasks import labels as task_labels
from lexgraft.data.tasks.answers import MISPLACED, qa_row
from lexgraft.data.tasks.layout import layout_in_force
from lexgraft.data.tasks.records import Fields, align, format_of, is_lines, read_part
from lexgraft.data.tasks.splits import Example, Notes
from lexgraft.errors import UserError
from lexgraft.spec.splits import first_path, own_splits, parts_of

STRING, STRINGS, NUMBERS = pa.string(), pa.list_(pa.string()), pa.list_(pa.int32())
SCHEMAS = {
    "tagging": {"words": STRINGS, "labels": STRINGS},
    "parsing": {"words": STRINGS, "heads": NUMBERS, "relations": STRINGS},
    "classification": {"text": STRING, "text_pair": STRING, "label": STRING},
    "qa": {
        "id": STRING,
        "question": STRING,
        "context": STRING,
        "answers": STRINGS,
        "starts": NUMBERS,
    },
    "retrieval": {"text": STRING},
    "minimal_pairs": {"good": STRING, "bad": STRING, "kind": STRING},
}
FIELDS = {
    "tagging": Fields(
        {"words": WORDS, "label": ["label", "labels", "tag", "tags", "upos"]}, by_word=True
    ),
    "parsing": Fields(
        {"words": WORDS, "heads": ["heads", "head"], "label": ["relations", "deprel", "label"]},
        by_word=True,
    ),
    "classification": Fields({"text": ["text"], "label": ["label"]}, {"text_pair": ["text_pair"]}),
    "qa": Fields(
        {"question": ["question"], "context": ["context"], "answer": ["answer", "answers.text"]},
        {
            "id": ["id"],
            "start": ["start", "answer_start", "answers.answer_start"],
            "span": ["span"],
        },
    ),
    "retrieval": Fields({"text": ["text"]}),
    "minimal_pairs": Fields(
        {"good": ["good", "sentence_good"], "bad": ["bad", "sentence_bad"]}, {"kind": ["kind"]}
    ),
}
ROWS: dict[str, Callable[[Record, Counter[str]], task_examples.Row]] = {
    "tagging": task_examples.tagging_row,
    "parsing": task_examples.parsing_row,
    "classification": task_examples.classification_row,
    "qa": qa_row,
    "minimal_pairs": task_examples.minimal_pair_row,
}
LANGUAGE_PREFIX = re.compile(r"[a-z]{2,3}(-[a-z]+)*:(?!//)")
LABEL_COLUMNS = {"tagging": "labels", "parsing": "relations", "classification": "label"}


def read_examples(task: Any, part: Part, layout: Layout, notes: Notes) -> list[Example]:
    before = notes.dropped.copy()
    examples = [
        Example(row, record.place, record.document, record.written)
        for record in read_part(part, layout, FIELDS[task.type], notes.dropped)
        if record.values and (row := ROWS[task.type](record, notes.dropped))
    ]
    if examples and "words" in examples[0].row:
        drop_language_prefix(examples, notes)
    misplaced = (notes.dropped - before)[MISPLACED]
    # So many are no slips: the offsets count something else, and the rest would be a biased sample.
    if misplaced > len(examples) / 4 and (misplaced > 3 or not examples):
        raise UserError(
            f"{first_path(part)}: {misplaced:,} answers are not at their offsets, which have to "
            "count the characters of the context as it stands, from 0"
        )
    if column := LABEL_COLUMNS.get(task.type):
        labels = {task_labels.tidy(label) for label in task_labels.count_labels(examples, column)}
        task_labels.apply_label_map(examples, column, layout, no_label(task, layout, labels))
    if task.type == "parsing":
        for example in examples:
            if None in (relations := example.row["relations"]):
                raise UserError(
                    f"{example.place}: word {relations.index(None) + 1} has no relation"
                )
            if not task.subtypes:
                example.row["relations"] = [name.partition(":")[0] for name in relations]
    if task.type == "classification":
        notes.dropped["rows with no label"] += sum(not each.row["label"] for each in examples)
        return [example for example in examples if example.row["label"]]
    return examples


def drop_language_prefix(examples: list[Example], notes: Notes) -> None:
    """XTREME's WikiANN has `en:` before every word."""
    if all(LANGUAGE_PREFIX.match(word) for each in examples for word in each.row["words"]):
        prefix = examples[0].row["words"][0].partition(":")[0]
        notes.warnings.append(f"Removed the prefix, such as `{prefix}:`, that every word has.")
        for each in examples:
            each.row["words"] = [word.partition(":")[2] or " " for word in each.row["words"]]


def check_pairs(splits: dict[str, list[Example]], reference: Path | None) -> None:
    """A `text_pair` column that is named for only some files would be ignored in the others."""
    firsts = {
        each.row["text_pair"] is None: each for split in splits.values() for each in split[::-1]
    }
    paired = False in firsts
    if reference:
        pairs = pq.ParquetFile(reference / "train.parquet").read(["text_pair"])["text_pair"]
        paired = pairs.null_count == 0
    if paired in firsts:
        raise UserError(
            f"{firsts[paired].place}: only some of this task's files give a `text_pair`. "
            "Name its column for all of them."
        )


def no_label(task: Any, layout: Layout, labels: set[str]) -> set[str]:
    """CoNLL formats write `_` for no label, SNLI writes `-`, and the Hub's datasets -1 or -100."""
    if task.type == "classification":
        marks = set() if "+" in labels else {"-"}
    else:
        marks = set() if (layout.columns or {}).get("label") == "feats" else {"_"}
    numbered = labels - marks - {"", "-1", "-100"}
    # Beside 0 and 1 alone, -1 is as likely to be a polarity.
    if all(map(str.isdecimal, numbered)) and not (numbered and numbered <= {"0", "1"}):
        marks.add("-1")
    marks.add("-100")
    return marks - set(task.labels or [])


def label_case(task: LabelledTask) -> str | None:
    """None where only the user can know whether case tells two labels apart."""
    if task.label_case or getattr(task, "type", None) != "tagging" or task.labels:
        return task.label_case or "ignore"
    part = next(iter(parts_of(own_splits(task)).values()))
    layout = layout_in_force(task, own_splits(task), part)
    column = str((layout.columns or {}).get("label", "")).lower()
    conllu = any(format_of(file, layout, True) == "conllu" for file in part.files or [])
    if column in ("upos", "deprel") or (conllu and not column):
        return "ignore"
    return "keep" if conllu and column in ("xpos", "lemma", "feats") else None


def read_parallel(task: Any, part: Part, layout: Layout, notes: Notes) -> list[Example]:
    """This language's side of the rows that have a sentence in every language."""
    name = next(name for name, other in parts_of(own_splits(task)).items() if other is part)
    sources = [read_part(part, layout, FIELDS["retrieval"], notes.dropped)]
    only_lines = is_lines(part, layout)
    for splits in task.data.values():
        if splits is not own_splits(task) and (other := parts_of(splits).get(name)):
            other_layout = layout_in_force(task, splits, other)
            sources.append(read_part(other, other_layout, FIELDS["retrieval"], Counter()))
            only_lines &= is_lines(other, other_layout)
    examples = []
    seen: set[str] = set()
    for row in align([list(source) for source in sources], only_lines):
        texts = [record.text("text") for record in row]
        if not all(texts):
            notes.dropped["rows that are empty in some language"] += any(texts)
        elif seen.intersection(texts):
            # A sentence that stands twice has two right answers, and only one would count.
            notes.dropped["rows that repeat a sentence"] += 1
        else:
            seen.update(texts)
            # Every language has to be divided alike, so rows are known by all their sentences.
            examples.append(Example({"text": texts[0]}, row[0].place, "\n".join(sorted(texts))))
    return examples
