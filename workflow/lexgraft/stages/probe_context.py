"""Measure how much of its neighbours a token's vector keeps."""

import numpy as np
import torch

from lexgraft.config.probes import ContextJob
from lexgraft.config.training import Training
from lexgraft.errors import UserError
from lexgraft.probing.context import LONGEST, ContextProbe
from lexgraft.probing.subject import load_subject
from lexgraft.spec.work import Work
from lexgraft.training.device import derived_seed
from lexgraft.training.loop import train

TRAINING = Training(
    batch_tokens=1024,
    optimiser="adamw",
    schedule="linear",
    warmup=0.03,
    weight_decay=0,
    clip=1.0,
    dropout=0.0,
    evaluations=8,
    devices=1,
)
HELD_OUT = {"dev": (1000, 1), "test": (5000, 2)}
"""Sequences and their seed, the same for every encoder."""


def run(work: Work) -> None:
    settings = work.settings(ContextJob)
    model, device, record = load_subject(work, settings)
    if model.max_length < LONGEST + 2:
        raise UserError(
            f"The context probe reads {LONGEST + 2} tokens, and this encoder's `max_length` is "
            f"{model.max_length}."
        )
    seed = derived_seed(work.seed, "context")
    torch.manual_seed(seed)
    probe = ContextProbe(model, settings.offsets)
    batches = probe.batches(TRAINING.batch_tokens, np.random.default_rng(seed), training=True)
    budget, rate = settings.tokens, settings.learning_rate
    train(work, device, probe, batches, probe.loss, TRAINING, tokens=budget, rate=rate)
    if settings.checkpoint is not None:
        # Here `step` is the checkpoint's, so the probe's own curve would clash with it.
        work.metrics.clear()
    for split, (sequences, data_seed) in HELD_OUT.items():
        accuracies = probe.accuracies(device, sequences, data_seed)
        for offset, accuracy in zip(probe.offsets, accuracies, strict=True):
            record("accuracy", accuracy, split=split, offset=offset, n=sequences)
