"""Scores the two sentences of minimal pairs under a causal or a masked language model."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexgraft.models.model import Model
from lexgraft.training.batching import IGNORE, Examples
from lexgraft.training.device import Device

Ids = list[int]
# Scores of a large vocabulary take much memory, and pseudo-likelihood copies each sentence.
SENTENCES_AT_ONCE = 512
ROWS_AT_ONCE = 256


def differing_token(good: Ids, bad: Ids) -> int | None:
    """The position of the only difference, if there is exactly one."""
    if len(good) != len(bad):
        return None
    places = [place for place in range(len(good)) if good[place] != bad[place]]
    return places[0] if len(places) == 1 else None


def log_likelihoods(
    model: Model, device: Device, sentences: Sequence[Ids], only: Sequence[int | None]
) -> Tensor:
    """Of each sentence, or of its token at `only`. A masked model sees all the other tokens."""
    parts = []
    for start in range(0, len(sentences), SENTENCES_AT_ONCE):
        chunk = slice(start, start + SENTENCES_AT_ONCE)
        parts.append(_summed(model, device, _questions(model, sentences[chunk], only[chunk])))
    return torch.cat(parts)


def _questions(model: Model, sentences: Sequence[Ids], only: Sequence[int | None]) -> Examples:
    special = model.vocabulary.special_ids
    inputs, targets, owners = [], [], []
    for index, (ids, place) in enumerate(zip(sentences, only, strict=True)):
        framed = [special["cls"], *ids, special["sep"]]
        if model.encoder.body.causal and place is None:
            asked = [(framed[:-1], framed[1:])]
        elif model.encoder.body.causal and place is not None:
            asked = [(framed[: place + 1], [IGNORE] * place + [ids[place]])]
        else:
            places = range(len(ids)) if place is None else [place]
            asked = [_masked(framed, at + 1, special["mask"]) for at in places]
        inputs += [shown for shown, _ in asked]
        targets += [wanted for _, wanted in asked]
        owners += [index] * len(asked)
    return Examples.from_lists({"ids": inputs, "targets": targets}, owner=owners)


def _masked(ids: Ids, place: int, mask: int) -> tuple[Ids, Ids]:
    shown, wanted = list(ids), [IGNORE] * len(ids)
    shown[place], wanted[place] = mask, ids[place]
    return shown, wanted


@torch.no_grad()
def _summed(model: Model, device: Device, examples: Examples) -> Tensor:
    """In fp32: the two sentences of a pair may differ by less than bf16 resolves."""
    count = int(np.max(examples.by_example["owner"])) + 1
    totals = torch.zeros(count, dtype=torch.double, device=device.place)
    table, bias = model.output_table(), model.lexicon.bias
    for batch in examples.batches(device.scoring_tokens):
        batch = batch.to(device.place)
        states = model.encoder.before_output(model.hidden_at(batch["positions"], *batch.inputs))
        owners = batch["owner"][batch["positions"] // batch["ids"].shape[1]]
        for rows in torch.arange(len(states)).split(ROWS_AT_ONCE):
            scores = functional.linear(states[rows], table, bias)
            nats = functional.cross_entropy(scores, batch["wanted"][rows], reduction="none")
            totals.index_add_(0, owners[rows], -nats.double())
    return totals.cpu()
