"""The peer: transformers' Trainer, with every generic setting that our own training uses."""

import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from transformers import (
    Trainer,
    TrainerCallback,
    TrainingArguments,
)
from transformers.trainer_callback import PrinterCallback

from lexgraft.config.training import Training
from lexgraft.models.patches import set_dropout

Example = dict[str, list[int]]


@dataclass(frozen=True)
class Peer:
    bf16: bool
    compiled: bool = False
    name = "trainer"

    def arranged(self, pool: list[Example], size: int, steps: int) -> list[Example]:
        """The examples of so many batches, in order.

        The Trainer's own grouping by length pads well only in a long run, so it is done here.
        """
        rng = random.Random(0)
        pool = rng.sample(pool, len(pool))
        pool.sort(key=lambda example: len(example["input_ids"]))
        batches = len(pool) // size
        starts = [int((step + 0.5) * batches / steps) * size for step in range(steps)]
        rng.shuffle(starts)
        return [example for start in starts for example in pool[start : start + size]]

    def trainer(
        self, model: Any, collate: Callable[..., Any], size: int, steps: int, settings: Training
    ) -> Trainer:
        set_dropout(model, settings.dropout)
        arguments = TrainingArguments(
            tempfile.gettempdir(),
            per_device_train_batch_size=size,
            per_device_eval_batch_size=size,
            bf16=self.bf16,
            use_cpu=not torch.cuda.is_available(),
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
            train_sampling_strategy="sequential",
            optim="adamw_torch_fused",
            remove_unused_columns=False,
            learning_rate=settings.learning_rate or 1e-3,
            warmup_steps=settings.warmup,
            lr_scheduler_type="warmup_stable_decay",
            lr_scheduler_kwargs={"num_decay_steps": steps // 2, "decay_type": "linear"},
            weight_decay=settings.weight_decay,
            adam_beta2=0.98,
        )
        if self.compiled:
            model.base_model.compile(dynamic=True)
        trainer = Trainer(model, arguments, collate)
        trainer.remove_callback(PrinterCallback)
        return trainer


class Clock(TrainerCallback):
    """Leaves out the Trainer's set-up, which a long run would not notice."""

    def __init__(self, now: Callable[[], float]) -> None:
        self.now = now

    def on_step_begin(self, *_arguments: Any, **_others: Any) -> None:
        self.started = getattr(self, "started", self.now())

    def on_step_end(self, *_arguments: Any, **_others: Any) -> None:
        self.seconds = self.now() - self.started


def seconds_to_train(
    trainer: Trainer, examples: list[Any], now: Callable[[], float] = time.monotonic
) -> float:
    """One pass."""
    clock = Clock(now)
    trainer.add_callback(clock)
    trainer.train_dataset, trainer.args.num_train_epochs = examples, 1
    trainer.train()
    trainer.remove_callback(clock)
    return clock.seconds


def count_tokens(examples: list[Example]) -> int:
    return sum(len(example["input_ids"]) for example in examples)
