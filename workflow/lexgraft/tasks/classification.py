"""A label for each text or pair of texts."""

from typing import Any

from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from lexgraft.models.model import Model
from lexgraft.tasks.base import Columns, Scores, Task, encoded
from lexgraft.tasks.metrics import accuracy
from lexgraft.training.batching import Batch, Examples
from lexgraft.training.device import Device


def _inputs(data: Columns) -> list[Any]:
    pairs = data.get("text_pair") or [None] * len(data["text"])
    return [a if b is None else (a, b) for a, b in zip(data["text"], pairs, strict=True)]


def text_examples(model: Model, data: Columns, **by_example: list[int]) -> Examples:
    """A text longer than the model's input is read from its start, as `truncation=True` does."""
    tokenizer: Tokenizer = model.vocabulary.tokenizer
    tokenizer.enable_truncation(model.max_length)
    try:
        encodings = tokenizer.encode_batch_fast(_inputs(data))
    finally:
        tokenizer.no_truncation()
    unknown = [model.vocabulary.special_ids["unk"]]
    ids = [encoding.ids or unknown for encoding in encodings]
    types = [encoding.type_ids or [0] for encoding in encodings]
    return Examples.from_lists({"ids": ids, "types": types}, **by_example)


class Classification(Task):
    head_kind = "sequence"
    label_column = "label"

    def texts(self, data: Columns) -> list[str]:
        pairs = zip(data["text"], data["text_pair"], strict=True)
        return [text if second is None else f"{text}\n{second}" for text, second in pairs]

    def unread(self, model: Model, data: Columns) -> dict[str, int]:
        encodings = model.vocabulary.tokenizer.encode_batch_fast(_inputs(data))
        cut = sum(len(encoding) > model.max_length for encoding in encodings)
        return {f"texts cut to the model's {model.max_length} tokens": cut}

    def examples(self, model: Model, data: Columns) -> Examples:
        label_ids = self.label_ids
        return text_examples(model, data, targets=[label_ids[label] for label in data["label"]])

    def loss(self, head: nn.Module, states: Tensor, batch: Batch) -> Tensor:
        logits = head(states, batch.mask)
        return functional.cross_entropy(logits, batch["targets"], reduction="sum") / batch.count

    def predict(self, model: Model, head: nn.Module, data: Columns, device: Device) -> list[Any]:
        found: dict[int, int] = {}
        for batch, states in encoded(model, text_examples(model, data), device):
            found.update(
                zip(batch.index, head(states, batch.mask).argmax(-1).tolist(), strict=True)
            )
        return [self.labels[found[index]] for index in range(len(found))]

    def baseline(self, data: Columns) -> list[Any]:
        return [self.majority] * len(data["text"])

    def score(self, data: Columns, predicted: list[Any]) -> Scores:
        if not predicted:
            return {}
        return {"accuracy": (accuracy(data["label"], predicted), len(predicted))}
