"""Tells without labels whether an encoder reads a new lexicon as it reads its own.

A new lexicon can model its language well while its rows mean nothing to the encoder's own
lexicon, and so nothing to a head. So each hidden token is glossed by the old token with the
nearest row, and the old lexicon is asked whether that gloss fits the new context.
"""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize

from lexgraft.models.model import Model
from lexgraft.training.device import Device
from lexgraft.training.lm_data import read_split, scoring_examples

CHECKED_TOKENS = 8000
FEWEST_TARGETS, MOST_TARGETS = 100, 1500
CHUNK = 256
CHANCE = 0.5
# An encoder that fits its own text worse than this has learned too little to judge by.
LOWEST_OWN_FIT = 0.6
# Stands in for the fit of a published model, whose text is not at hand.
PUBLISHED_FIT = 0.95
LOWEST_AGREEMENT = 0.62


def graft_check(
    old: Model, old_corpus: Path | None, new: Model, corpus: Path, device: Device
) -> dict[str, float]:
    """Agreement is 0 by chance, and 1 for a fit like that of the encoder's own language.

    Empty where there is too little to go by.
    """
    if len(old.lexicon.rows) == len(old.vocabulary.special_ids):
        return {}
    old, new = old.to(device.place), new.to(device.place).eval()
    own = gloss_fit(old, old, old_corpus, device) if old_corpus else PUBLISHED_FIT
    if own is None or own < LOWEST_OWN_FIT or (fit := gloss_fit(old, new, corpus, device)) is None:
        return {}
    agreement = (fit - CHANCE) / (own - CHANCE)
    return {"graft_agreement": agreement, "graft_failed": float(agreement < LOWEST_AGREEMENT)}


@torch.no_grad()
def gloss_fit(old: Model, new: Model, corpus: Path, device: Device) -> float | None:
    states, wanted = [], []
    text = read_split(corpus, "dev").sample(CHECKED_TOKENS)
    for batch in scoring_examples(text, new).batches(device.scoring_tokens):
        batch = batch.to(device.place)
        states.append(new.hidden_at(batch["positions"], *batch.inputs))
        wanted.append(batch["wanted"])
    if (count := sum(map(len, wanted))) < FEWEST_TARGETS:
        return None
    kept = slice(None, None, -(-count // MOST_TARGETS))
    centre = old.table().mean(0)
    rows, directions = new.table()[torch.cat(wanted)[kept]], normalize(old.table() - centre)
    glosses = torch.cat([((part - centre) @ directions.T).argmax(1) for part in rows.split(CHUNK)])
    contexts = torch.cat(states)[kept].split(CHUNK)
    return wins(torch.cat([old.logits(part).log_softmax(1)[:, glosses] for part in contexts]))


def wins(scores: Tensor) -> float:
    """For [context, gloss]: how often a gloss scores higher in its own context than in another."""
    signs = (scores.diagonal() - scores).sign()
    return CHANCE + float(signs.sum()) / (2 * len(scores) * (len(scores) - 1))
