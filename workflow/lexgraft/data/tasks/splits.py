"""Divide a task's examples into train, dev and test, and write them."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.config.task_base import Layout, Part, Shares, Splits, TaskBase
from lexgraft.data.dedup import dedup_key
from lexgraft.data.scored import AS_WRITTEN, SCORED_SPLITS, marked
from lexgraft.data.sentences import write_text
from lexgraft.errors import UserError
from lexgraft.spec.splits import (
    HELD_OUT_SHARE,
    SPLITS,
    first_path,
    keeps_copies,
    own_columns,
    own_splits,
    parts_of,
    shares_by_split,
)
from lexgraft.spec.work import Work

ROWS_AT_ONCE = 20_000


@dataclass(slots=True)
class Example:
    row: dict[str, Any]
    """The artifact's columns."""
    place: str
    """`file:line`, for messages."""
    document: str | None = None
    """Examples of one document stay in one split."""
    written: str | None = None
    """As running text, where its words spell something else."""


@dataclass
class Notes:
    """What the report says about the reading of the data."""

    dropped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)


def read_splits(
    task: TaskBase, read_part: Callable[[Part, Layout], list[Example]]
) -> dict[str, list[Example]]:
    """Read a job's parts, divide `all`, and hold dev out of train if there is none."""
    splits = {}
    for name, part in parts_of(own_splits(task)).items():
        splits[name] = read_part(part, layout_in_force(task, own_splits(task), part))
        if not splits[name]:
            raise UserError(
                f"{first_path(part)}: no usable row is left for the part `{name}`. Rows with no "
                "text or no label, such as -1 in a hidden test set, are dropped."
            )
    shares = own_splits(task).split or Shares(dev=HELD_OUT_SHARE, test=HELD_OUT_SHARE, seed=0)
    if "all" in splits:
        splits |= split_by_document(splits.pop("all"), shares)
    if "train" in splits and "dev" not in splits:
        splits |= split_by_document(
            splits["train"], Shares(dev=HELD_OUT_SHARE, test=0, seed=shares.seed)
        )
    return {name: splits[name] for name in SPLITS if name in splits}


def split_by_document(examples: list[Example], shares: Shares) -> dict[str, list[Example]]:
    """Whole documents, in an order that the seed decides, fill test, then dev, then train.

    Without documents, or with too few of them, examples with the same text stay together.
    """
    sizes = shares_by_split(shares)
    names = [*sizes]
    keys = [example.document or dedup_key(text_of(example)) for example in examples]
    if len(set(keys)) < len(names):
        keys = [dedup_key(text_of(example)) for example in examples]
    groups = Counter(keys)
    if len(groups) < len(names):
        raise UserError(f"{examples[0].place}: too few distinct rows for {' and '.join(names)}")
    waiting = sorted(groups, key=lambda key: shuffled(key, shares.seed))
    chosen = {}
    for index, name in enumerate(names[:-1]):
        taken = 0
        while len(waiting) > len(names) - 1 - index:
            if taken and taken + groups[waiting[-1]] / 2 > sizes[name] * len(examples):
                break
            taken += groups[waiting[-1]]
            chosen[waiting.pop()] = name
    splits: dict[str, list[Example]] = {name: [] for name in names}
    for example, key in zip(examples, keys, strict=True):
        splits[chosen.get(key, names[-1])].append(example)
    return splits


def shuffled(key: str, seed: int) -> bytes:
    return hashlib.sha256(f"{seed} {key}".encode()).digest()


def text_of(example: Example) -> str:
    row = example.row
    text = row.get("context") or row.get("text") or row.get("good") or row.get("words")
    return " ".join(text) if isinstance(text, list) else text or json.dumps(row)


def write_splits(
    work: Work, task: TaskBase, splits: dict[str, list[Example]], schema: pa.Schema, notes: Notes
) -> None:
    schema = marked(schema, keeps_copies(task, own_splits(task)))
    for name, examples in splits.items():
        with pq.ParquetWriter(work.output / f"{name}.parquet", schema, compression="zstd") as file:
            for start in range(0, len(examples), ROWS_AT_ONCE):
                rows = [example.row for example in examples[start : start + ROWS_AT_ONCE]]
                file.write_table(pa.Table.from_pylist(rows, schema))
        written = [example.written for example in examples if example.written]
        if written and name in SCORED_SPLITS:
            write_text(work.output, AS_WRITTEN.format(split=name), written)
    work.facts["splits"] = {name: {"rows": len(examples)} for name, examples in splits.items()}
    work.facts["dropped"] = dict(+notes.dropped)
    work.facts["warnings"] = [*dict.fromkeys(notes.warnings)]
    texts = dict.fromkeys(text_of(example)[:300] for example in next(iter(splits.values()))[:100])
    work.facts["samples"] = [*texts][:3]


def layout_in_force(task: TaskBase, splits: Splits, part: Part) -> Layout:
    """The innermost level wins, and `label` is moved into `columns`."""
    values: dict[str, Any] = {}
    for level in (task, splits, part):
        given = {name: getattr(level, name) for name in Layout.model_fields}
        for name, value in (given | {"columns": own_columns(level), "label": None}).items():
            if isinstance(value, dict):
                values[name] = values.get(name, {}) | value
            elif value is not None:
                values[name] = value
    return Layout(**values)


ITEM_TYPES = {
    "words": pa.string(),
    "other_words": pa.string(),
    "first": pa.int32(),
    "second": pa.int32(),
    "labels": pa.string(),
    "values": pa.float32(),
}


def write_task(
    work: Work, task: TaskBase, read: Callable[[Part, Layout, Notes], Iterable[Example]]
) -> None:
    """For the types that only probes read, whose first example shows their columns."""
    notes = Notes()

    def scored(part: Part, layout: Layout) -> list[Example]:
        examples = list(read(part, layout, notes))
        kept = [example for example in examples if has_target(example)]
        notes.dropped["sentences with nothing to predict"] += len(examples) - len(kept)
        return kept

    splits = read_splits(task, scored)
    columns = next(iter(splits.values()))[0].row
    write_splits(
        work, task, splits, pa.schema({n: pa.list_(ITEM_TYPES[n]) for n in columns}), notes
    )


def has_target(example: Example) -> bool:
    targets = example.row.get("labels") or example.row.get("values", [])
    return any(target is not None for target in targets)
