"""A task's metrics for the predictions of every layer, and their rows in the metrics table."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from lexgraft.probing.examples import Task
from lexgraft.tasks.metrics import label_f1, span_f1

Scores = dict[str, Tensor]
"""By metric, a value for each layer. The task's own metric comes first."""


def score(task: Task, split: str, predicted: Tensor) -> Scores:
    """`predicted` is [layers, examples]."""
    gold = task.splits[split].targets
    if task.metric in ("pearson", "spearman"):
        values = [correlation(task.metric, layer, gold) for layer in predicted]
        return {task.metric: torch.tensor(values, dtype=torch.double)}
    accuracy = {"accuracy": (predicted == gold).double().mean(1)}
    if task.metric == "accuracy":
        return accuracy
    lengths = task.splits[split].sentence.unique_consecutive(return_counts=True)[1].tolist()

    def tags(numbers: Tensor) -> list[list[str]]:
        return [[task.labels[n] for n in sentence.tolist()] for sentence in numbers.split(lengths)]

    if task.metric == "span_f1":
        wanted = tags(gold)
        values = [span_f1(wanted, tags(layer)) for layer in predicted]
    else:
        positive = task.labels.index(str(task.positive_label))
        values = [label_f1(gold.tolist(), layer.tolist(), positive) for layer in predicted]
    return {"f1": torch.tensor(values, dtype=torch.double), **accuracy}


def main_score(scores: Scores) -> Tensor:
    return next(iter(scores.values()))


def correlation(metric: str, predicted: Tensor, gold: Tensor) -> float:
    """Constant predictions say nothing, and get 0."""
    from scipy.stats import pearsonr, spearmanr

    x, y = predicted.double().numpy(), gold.double().numpy()
    if x.min() == x.max() or y.min() == y.max():
        return 0.0
    return float((spearmanr if metric == "spearman" else pearsonr)(x, y).statistic)


@dataclass(frozen=True)
class ScoreRecorder:
    """Records one task's scores under one condition."""

    record: Callable[..., None]
    task: Task
    layer: int | None = None
    """The layer that gives the final scores. None where the features have no layers."""

    def add(self, split: str, scores: Scores) -> None:
        keys = {"split": split, "n": len(self.task.splits[split])}
        for metric, values in scores.items():
            for layer, value in enumerate(values.tolist() if self.layer is not None else []):
                self.record(metric, value, layer=layer, **keys)
            # The best of many layers flatters dev, so it has no final score.
            if self.layer is None or split != "dev":
                self.record(metric, values[self.layer or 0], **keys)
