"""A model with a head: what is fine-tuned, swapped, saved and exported."""

import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from lexgraft.config.finetuning import TaskSpec
from lexgraft.config.jobs import Role
from lexgraft.data.word_splitting import WordSplitter
from lexgraft.models.checkpoint import (
    load_model,
    load_weights,
    read_description,
    save_model,
    save_part,
)
from lexgraft.models.heads import Biaffine, LinearHead, new_head
from lexgraft.models.model import Model
from lexgraft.tasks.base import Columns, Task
from lexgraft.training.batching import Batch
from lexgraft.training.device import Device


def task_class(name: str) -> type[Task]:
    return import_module(f"lexgraft.tasks.types.{name}").TASK


def part_folder(artifact: Path, kind: str, index: int) -> Path:
    """The first task's head and the first language's lexicon lie beside the encoder."""
    return artifact / kind / str(index) if index else artifact


def read_task(folder: Path) -> Task:
    """The task that a saved or exported model was fine-tuned on."""
    described = read_description(folder, "head")
    spec = TaskSpec(**described["spec"])
    values = (described[key] for key in ("labels", "majority", "paired"))
    return task_class(spec.type)(spec, *values)


class TaskModel(nn.Module):
    def __init__(self, model: Model, task: Task, head: nn.Module | None = None) -> None:
        super().__init__()
        self.model, self.task = model, task
        encoder = model.encoder
        self.head: Any = head or new_head(
            encoder.body, task.head_kind, task.outputs, encoder.pooling
        )
        self.splitter = WordSplitter()

    @classmethod
    def load(cls, inputs: Mapping[Role, Path], head: int = 0, reader: int = 0) -> TaskModel:
        """From a fine-tuned `encoder` folder, reading through `lexicon` if that is given.

        `head` and `reader` count the tasks and languages of a model that has several.
        """
        lexicon = part_folder(inputs["encoder"], "readers", reader)
        own: dict[Role, Path] = {"lexicon": lexicon} if lexicon.is_dir() else {}
        folder = part_folder(inputs["encoder"], "heads", head)
        loaded = cls(load_model({**own, **inputs}), read_task(folder))
        load_weights(loaded.head, folder, "head")
        # The data in the language that it is to read knows best how that language is split.
        loaded.splitter = WordSplitter.load(inputs.get("data"), inputs["encoder"] / "model")
        return loaded.eval()

    def loss(self, batch: Batch) -> Tensor:
        return self.task.loss(self.head, self.task.states(self.model, batch), batch)

    @torch.no_grad()
    def predict(self, data: Columns, device: Device) -> list[Any]:
        return self.task.predict(self.model, self.head, data, device) if any(data.values()) else []

    def describe(self) -> dict[str, Any]:
        task = self.task
        return {**vars(task), "spec": task.spec.model_dump(), "kind": task.head_kind}

    def save(self, folder: Path) -> None:
        save_model(self.model, folder)
        save_part(self.head, self.describe(), folder, "head")

    @property
    def fits_transformers(self) -> bool:
        encoder = self.model.encoder
        has_adapters = encoder.adapters is not None or self.model.lexicon.adapters is not None
        is_ours = isinstance(self.head, LinearHead | Biaffine)
        # transformers classifies at a causal model's last token that is not the padding token.
        vocabulary = self.model.vocabulary
        ends_as_padding = (
            vocabulary.template(1 + self.task.paired)[-1].token == (vocabulary.special_ids["pad"])
        )
        misread = encoder.body.causal and self.task.head_kind == "sequence" and ends_as_padding
        return not (has_adapters or is_ours or misread)

    def export(self, folder: Path) -> None:
        """For plain `transformers` where it can express the model, otherwise in our format."""
        if self.splitter.rules:
            folder.mkdir(parents=True, exist_ok=True)
            self.splitter.save(folder)
        if not self.fits_transformers:
            self.save(folder)
            return
        from lexgraft.models.export import export_model

        export_model(self.model, self.head, self.task.labels, folder)
        (folder / "head.json").write_text(json.dumps(self.describe(), indent=1, sort_keys=True))
