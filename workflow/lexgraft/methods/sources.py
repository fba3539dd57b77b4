"""The labelled data of a fine-tuning job: a source for each task and language."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from torch import nn

from lexgraft.errors import UserError
from lexgraft.models.model import Model
from lexgraft.spec.names import numbered
from lexgraft.spec.work import Work
from lexgraft.study.schema.finetuning import FinetuneJob, SourceSpec
from lexgraft.tasks.base import Columns, Task
from lexgraft.tasks.leakage import rows_without_copies, take, without_copies
from lexgraft.tasks.scoring import read_task_split
from lexgraft.tasks.task_model import TASK_TYPES, TaskModel
from lexgraft.training.batching import Examples
from lexgraft.training.device import Device, derived_seed

FROM_TRAIN = "training examples that also stand in the test data"
FROM_DEV = "dev examples that also stand in the test data, when choosing the checkpoint"


@dataclass(eq=False)
class Source:
    spec: SourceSpec
    model: TaskModel
    train: Columns
    examples: Examples
    dev: Columns | None
    """None where it may not choose the checkpoint."""

    def dev_score(self, device: Device) -> tuple[str, float, int]:
        assert self.dev
        scores = self.model.task.score(self.dev, self.model.predict(self.dev, device))
        metric, (value, count) = next(iter(scores.items()))
        return metric, value, count


def read_sources(work: Work, settings: FinetuneJob, readers: list[Model]) -> list[Source]:
    """A task's sources follow one another, and share its labels and its head."""
    sources: list[Source] = []
    dropped: Counter[str] = Counter()
    for head in dict.fromkeys(spec.head for spec in settings.sources):
        specs = {index: spec for index, spec in enumerate(settings.sources) if spec.head == head}
        task, trains, devs = _task_data(work, specs, dropped)
        shared: nn.Module | None = None
        for index, spec in specs.items():
            model = TaskModel(readers[spec.reader], task, shared)
            shared = model.head
            examples = task.examples(model.model, trains[index])
            sources.append(Source(spec, model, trains[index], examples, devs.get(index)))
    work.facts["dropped"] = dict(+dropped)
    return sources


def _task_data(
    work: Work, specs: dict[int, SourceSpec], dropped: Counter[str]
) -> tuple[Task, dict[int, Columns], dict[int, Columns]]:
    """The task, and each source's train and dev data without any source's test example."""

    def read(index: int, split: str) -> Columns:
        return read_task_split(work.inputs[numbered("data", index)], split) or {}

    first = next(iter(specs.values())).task
    unfitted = TASK_TYPES[first.type](first, [])
    test = joined([read(index, "test") for index in specs])
    trains, devs = dict[int, Columns](), dict[int, Columns]()
    rows: dict[int, list[int]] = {}
    known = []
    for index, spec in specs.items():
        data = read(index, "train")
        if spec.original is not None:
            trains[index] = take(data, rows[spec.original])
            continue
        rows[index] = rows_without_copies(unfitted, data, test)
        dropped[FROM_TRAIN] += len(unfitted.texts(data)) - len(rows[index])
        if spec.shots:
            rows[index] = _draw(rows[index], spec.shots, work.seed)
        trains[index] = take(data, rows[index])
        # Further labels would make few-shot training more than its shots: as dev, or as classes.
        known.append(trains[index] if spec.shots else data)
        if unfitted.count_labels(data) and not unfitted.count_labels(trains[index]):
            raise UserError(
                "Every training example also stands in the test data: check the task's files."
            )
        if not spec.shots:
            dev, copies = without_copies(unfitted, read(index, "dev"), test)
            dropped[FROM_DEV] += copies
            devs |= {index: dev} if unfitted.count_labels(dev) else {}
    return type(unfitted).fit(first, joined(known)), trains, devs


def _draw(rows: list[int], shots: int, seed: int) -> list[int]:
    """On one seed, fewer shots are a subset of more."""
    if shots > len(rows):
        raise UserError(f"`shots` is {shots}, and there are only {len(rows)} training examples.")
    return sorted(np.random.default_rng(derived_seed(seed, "shots")).permutation(rows)[:shots])


def joined(parts: list[Columns]) -> Columns:
    filled = [part for part in parts if part]
    names = filled[0] if filled else {}
    return {name: [cell for part in filled for cell in part[name]] for name in names}
