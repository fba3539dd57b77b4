"""Writes the task data of probes. A task's columns say which shape it has."""

from collections.abc import Callable, Iterable

import pyarrow as pa

from lexgraft.config.task_base import Layout, Part, TaskBase
from lexgraft.data.tasks.splits import Example, Notes, read_splits, write_splits
from lexgraft.spec.work import Work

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
