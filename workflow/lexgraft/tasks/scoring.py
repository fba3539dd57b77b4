"""Reads task data, and records scores with the predictions behind them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.models.words import count_unreadable
from lexgraft.study.work import Work
from lexgraft.tasks.base import Columns, Task
from lexgraft.tasks.task_model import TaskModel
from lexgraft.training.device import Device

Predictor = Callable[[Columns], list[Any]]


def read_task_split(folder: Path, split: str) -> Columns | None:
    path = folder / f"{split}.parquet"
    return dict(pq.ParquetFile(path).read().to_pydict()) if path.exists() else None


def predictor(work: Work, model: TaskModel, device: Device) -> Predictor:
    """Predicts in fp32, as the exported model will."""
    model.to(device.place).eval()

    def predict(data: Columns) -> list[Any]:
        if "words" in data and (count := count_unreadable(model.model.vocabulary, data["words"])):
            warning = f"{count} words give no subword, and were read as the unknown token."
            work.facts.setdefault("warnings", []).append(warning)
        return model.predict(data, device)

    return predict


def record_scores(work: Work, task: Task, conditions: dict[str, Predictor]) -> None:
    """Score each condition on dev and test of the job's `data`, whichever it has."""
    tables = []
    for split in ("dev", "test"):
        if (data := read_task_split(work.inputs["data"], split)) is None:
            continue
        for condition, predict in conditions.items():
            predicted = predict(data)
            scores = task.score(data, predicted)
            work.facts["metric"] = next(iter(scores))
            for metric, (value, count) in scores.items():
                work.record(metric, value, split=split, n=count, condition=condition)
            columns = {"text": task.texts(data), "gold": task.gold(data), "predicted": predicted}
            keys = {"split": [split] * len(predicted), "condition": [condition] * len(predicted)}
            tables.append(pa.table(keys | columns))
    if tables:
        table = pa.concat_tables(tables, promote_options="default")
        pq.write_table(table, work.output / "predictions.parquet")
