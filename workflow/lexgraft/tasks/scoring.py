"""Reads task data, and records scores with the predictions behind them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.study.work import Work
from lexgraft.tasks.base import Columns, Scores
from lexgraft.tasks.task_model import TaskModel
from lexgraft.training.device import Device

Predictor = Callable[[Columns], list[Any]]


class Scored(Protocol):
    def texts(self, data: Columns) -> list[str]: ...
    def gold(self, data: Columns) -> list[Any]: ...
    def score(self, data: Columns, predicted: list[Any]) -> Scores: ...


def read_task_split(folder: Path, split: str) -> Columns | None:
    path = folder / f"{split}.parquet"
    return dict(pq.ParquetFile(path).read().to_pydict()) if path.exists() else None


def scored_splits(folder: Path) -> dict[str, Columns]:
    return {split: data for split in ("dev", "test") if (data := read_task_split(folder, split))}


@dataclass(frozen=True)
class _ModelPredictor:
    model: TaskModel
    device: Device

    def __call__(self, data: Columns) -> list[Any]:
        return self.model.predict(data, self.device)


def predictor(work: Work, model: TaskModel, device: Device) -> Predictor:
    """Predicts in fp32, as the exported model will."""
    work.facts.setdefault("precision", "fp32")
    return _ModelPredictor(model.to(device.place).eval(), device)


def _warn(work: Work, warning: str) -> None:
    work.facts.setdefault("warnings", []).append(warning)


def note_unread(work: Work, model: TaskModel, data: Columns, split: str) -> None:
    """Say in the job's facts how much of a split the model cannot read in full."""
    for cause, count in model.task.unread(model.model, data).items():
        if count:
            work.facts.setdefault("unread", {}).setdefault(split, {})[cause] = count
            _warn(work, f"In {split}, {cause}: {count:,}.")


def record_scores(
    work: Work,
    task: Scored,
    conditions: Mapping[str, Predictor],
    splits: dict[str, Columns] | None = None,
) -> None:
    """Score each condition on `splits`: by default dev and test of the job's `data`."""
    tables = []
    for split, data in (scored_splits(work.inputs["data"]) if splits is None else splits).items():
        if isinstance(main := conditions.get("model"), _ModelPredictor):
            note_unread(work, main.model, data, split)
        shown = {"text": task.texts(data), "gold": task.gold(data)}
        ids = {"id": data["id"]} if "id" in data else {}
        for condition, predict in conditions.items():
            predicted = predict(data)
            if not (scores := task.score(data, predicted)):
                _warn(work, f"The {split} data has no labelled item, so it has no score.")
                break
            work.facts["metric"] = next(iter(scores))
            for metric, (value, count) in scores.items():
                work.record(metric, value, split=split, n=count, condition=condition)
            keys = {"split": [split] * len(predicted), "condition": [condition] * len(predicted)}
            tables.append(pa.table(keys | ids | shown | {"predicted": predicted}))
    if tables:
        table = pa.concat_tables(tables, promote_options="default")
        pq.write_table(table, work.output / "predictions.parquet")
