"""What every type of task provides."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from torch import Tensor, nn

from lexgraft.config.finetuning import TaskSpec
from lexgraft.errors import UserError
from lexgraft.models.model import Model
from lexgraft.models.words import Window, count_unreadable
from lexgraft.training.batching import Batch, Examples
from lexgraft.training.device import Device

Columns = dict[str, list[Any]]
"""One split of a task's data, by column."""
Scores = dict[str, tuple[float, int]]
"""Each metric's value and the number of items behind it. The first chooses the checkpoint.
Empty if no item has a label."""


@dataclass
class Task(ABC):
    head_kind: ClassVar[str]
    label_column: ClassVar[str]

    spec: TaskSpec
    labels: list[str]
    majority: str = ""
    paired: bool = False
    """Whether an example is a pair of texts."""

    @classmethod
    def fit(cls, spec: TaskSpec, train: Columns) -> Self:
        """The label set and the commonest label come from the training data alone."""
        if not (counts := cls.count_labels(train)):
            raise UserError("The training data has no label: check the task's `label` column.")
        labels = sorted(counts)
        paired = any(train.get("text_pair", []))
        return cls(spec, labels, max(labels, key=counts.__getitem__), paired)

    @classmethod
    def count_labels(cls, data: Columns) -> Counter[str]:
        cells = (cell if isinstance(cell, list) else [cell] for cell in data[cls.label_column])
        return Counter(label for cell in cells for label in cell if label is not None)

    @property
    def outputs(self) -> int:
        return len(self.labels)

    @property
    def label_ids(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels)}

    def texts(self, data: Columns) -> list[str]:
        """Each example's input, as a reader would see it."""
        return [" ".join(words) for words in data["words"]]

    def gold(self, data: Columns) -> list[Any]:
        return data[self.label_column]

    def unread(self, model: Model, data: Columns) -> dict[str, int]:
        """How many items the model cannot read in full, by cause."""
        count = count_unreadable(model.vocabulary, data.get("words", []))
        return {"words that give no subword and are read as the unknown token": count}

    def states(self, model: Model, batch: Batch) -> Tensor:
        """What the head reads."""
        return model.hidden(*batch.inputs)

    @abstractmethod
    def examples(self, model: Model, data: Columns) -> Examples:
        """For training."""

    @abstractmethod
    def loss(self, head: nn.Module, states: Tensor, batch: Batch) -> Tensor:
        """Summed over the batch's targets and divided by `batch.count`."""

    @abstractmethod
    def predict(self, model: Model, head: nn.Module, data: Columns, device: Device) -> list[Any]:
        """One prediction per example, in the form of `gold`. Reads no label."""

    @abstractmethod
    def baseline(self, data: Columns) -> list[Any]:
        """The predictions of a model that ignores its input."""

    @abstractmethod
    def score(self, data: Columns, predicted: list[Any]) -> Scores: ...


def encoded(model: Model, examples: Examples, device: Device) -> Iterator[tuple[Batch, Tensor]]:
    """Each batch with its last hidden states."""
    for batch in examples.batches(device.scoring_tokens):
        batch = batch.to(device.place)
        yield batch, model.hidden(*batch.inputs)


def at_first_subwords(
    model: Model, windows: Sequence[Window], device: Device, head: nn.Module | None = None
) -> list[Tensor]:
    """Each window's states, or the head's scores, with one row per word."""
    found: dict[int, Tensor] = {}
    examples = Examples.from_lists({"ids": [window.ids for window in windows]})
    for batch, states in encoded(model, examples, device):
        rows = states if head is None else head(states, batch.mask)
        for index, row in zip(batch.index, rows, strict=True):
            found[index] = row[windows[index].starts]
    return [found[index] for index in range(len(windows))]


def by_sentence(windows: Sequence[Window], values: Iterable[Any], count: int) -> list[list[Any]]:
    """The values of each sentence's windows."""
    sentences: list[list[Any]] = [[] for _ in range(count)]
    for window, value in zip(windows, values, strict=True):
        sentences[window.sentence].append(value)
    return sentences
