"""A label for each text or pair of texts. A long text is read whole, in windows."""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexgraft.config.finetuning import TaskSpec
from lexgraft.errors import UserError
from lexgraft.models.model import Model
from lexgraft.tasks.base import Columns, Scores, Task
from lexgraft.tasks.metrics import accuracy
from lexgraft.tasks.texts import count_cut_pairs, mean_over_windows, text_windows
from lexgraft.training.batching import Batch, Examples
from lexgraft.training.device import Device


class Classification(Task):
    head_kind = "sequence"
    label_column = "label"

    @classmethod
    def fit(cls, spec: TaskSpec, train: Columns) -> Self:
        task = super().fit(spec, train)
        if len(task.labels) < 2:
            raise UserError(
                f"Every training example is of the class {task.majority!r}: check the task's "
                "`label` column."
            )
        return task

    def texts(self, data: Columns) -> list[str]:
        pairs = zip(data["text"], data["text_pair"], strict=True)
        return [text if second is None else f"{text}\n{second}" for text, second in pairs]

    def unread(self, model: Model, data: Columns) -> dict[str, int]:
        return {f"pairs cut to the model's {model.max_length} tokens": count_cut_pairs(model, data)}

    def examples(self, model: Model, data: Columns) -> Examples:
        """Each window of a text has the text's label."""
        label_ids = self.label_ids
        windows = text_windows(model, data)
        targets = np.array([label_ids[label] for label in data["label"]])
        windows.by_example["targets"] = targets[windows.by_example["text"]]
        return windows

    def states(self, model: Model, batch: Batch) -> Tensor:
        if model.encoder.pooling or not model.encoder.body.family.classifies_first_token:
            return super().states(model, batch)
        ids = batch["ids"]
        firsts = torch.arange(0, ids.numel(), ids.shape[1], device=ids.device)
        return model.hidden_at(firsts, *batch.inputs)[:, None]

    def loss(self, head: nn.Module, states: Tensor, batch: Batch) -> Tensor:
        logits = head(states, batch.mask)
        return functional.cross_entropy(logits, batch["targets"], reduction="sum") / batch.count

    def predict(self, model: Model, head: nn.Module, data: Columns, device: Device) -> list[Any]:
        def scores(batch: Batch) -> Tensor:
            logits: Tensor = head(self.states(model, batch), batch.mask)
            return logits

        best = mean_over_windows(model, data, scores, device).argmax(-1)
        return [self.labels[index] for index in best.tolist()]

    def baseline(self, data: Columns) -> list[Any]:
        return [self.majority] * len(data["text"])

    def score(self, data: Columns, predicted: list[Any]) -> Scores:
        if not predicted:
            return {}
        return {"accuracy": (accuracy(data["label"], predicted), len(predicted))}


TASK = Classification
