"""Read one language's data for one task."""

from typing import Any

import pyarrow as pa
from pydantic import TypeAdapter

from lexgraft.config.tasks import Task
from lexgraft.data.tasks import labels as task_labels
from lexgraft.data.tasks.label_checks import check_single_classes, check_tags
from lexgraft.data.tasks.reading import (
    LABEL_COLUMNS,
    SCHEMAS,
    check_pairs,
    label_case,
    read_examples,
    read_parallel,
)
from lexgraft.data.tasks.splits import Notes, read_splits, write_splits
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    task: Any = TypeAdapter(Task).validate_python(work.values)
    notes = Notes()
    read = read_parallel if task.type == "retrieval" else read_examples
    splits = read_splits(task, lambda part, layout: read(task, part, layout, notes))
    if task.type == "classification" and not task.labels:
        check_single_classes(splits, notes)
    if column := LABEL_COLUMNS.get(task.type):
        folder = work.inputs.get("reference")
        reference = task_labels.read_reference(folder, column) if folder else []
        task_labels.settle_labels(task, splits, column, label_case(task), reference, notes)
        task_labels.report_unknown(task, splits, column, reference, notes)
        if task.type == "tagging" and task.metric != "accuracy" and task.positive_label is None:
            check_tags(splits, task.metric, reference, notes)
    if task.type == "classification":
        check_pairs(splits, work.inputs.get("reference"))
        if "train" in splits and not task.labels and "reference" not in work.inputs:
            task_labels.check_classes(splits, notes)
    if task.type == "qa":
        for name, examples in splits.items():
            for number, example in enumerate(examples, 1):
                example.row["id"] = example.row["id"] or f"{name}-{number}"
    write_splits(work, task, splits, pa.schema(SCHEMAS[task.type]), notes)
