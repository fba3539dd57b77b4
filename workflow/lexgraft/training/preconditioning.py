"""Tokens that occur in similar contexts share their embeddings' updates.

AdamW learns a token's embedding from that token's own occurrences, of which most tokens have few.
Counting contexts costs far less than a forward pass. So beside AdamW's steps, the table takes
Muon's steps for a linear map from count-based vectors to embeddings. The map is never stored: the
model and its loss stay as they are.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexgraft.data.samples import BREAK
from lexgraft.data.static_vectors import static_vectors
from lexgraft.models.model import Model
from lexgraft.training.batching import IGNORE, Batch
from lexgraft.training.optimiser import (
    HELD_ROWS,
    RATE_SCALE,
    Optimiser,
    Progress,
    matched_to_adamw,
    orthogonalise,
)

MOST_COUNTED_TOKENS = 4_000_000
# AdamW's momentum spans ten steps, so little is lost by reading it less often.
STEPS_BETWEEN_UPDATES = 4
# Multiples of the learning rate, for the shared steps and for each token's own.
SHARED_RATE, OWN_RATE = 4.0, 2 / 3
# The map has few weights and is learned early. After this many steps, its rate falls as 1 / √step.
FAST_STEPS = 100
# The weight of a feature that all tokens have, beside vectors of length 1.
INTERCEPT = 0.3


def text_of(batches: Iterable[Batch], model: Model) -> np.ndarray:
    """Their ids, unmasked, with BREAK between examples."""
    special, parts = model.vocabulary.special_ids, [np.array([BREAK])]
    for batch in batches:
        ids, targets = batch["ids"], batch["targets"]
        ids = ids if model.encoder.body.causal else ids.where(targets == IGNORE, targets)
        if "position_ids" in batch.columns:
            ids = ids.masked_fill(batch["position_ids"] == 0, BREAK)
        parts.append((ids if batch.mask is None else ids[batch.mask]).flatten().numpy())
    text = np.concatenate(parts)
    text[np.isin(text, [special["cls"], special["sep"]])] = BREAK
    return text[(text != BREAK) | (np.roll(text, 1) != BREAK)]


def trained_tables(model: Model) -> list[Tensor]:
    tables = (model.lexicon.rows, model.lexicon.output_rows)
    return [table for table in tables if table is not None and table.requires_grad]


class Preconditioner:
    """A hook for after each step. It keeps no state, so a resumed run needs none of it."""

    def __init__(self, model: Model, text: np.ndarray, seed: int) -> None:
        lexicon = model.lexicon
        self.tables = trained_tables(model)
        found = static_vectors(text, len(lexicon.rows), np.random.default_rng(seed))
        vectors = torch.zeros(len(lexicon.rows), found.vectors.shape[1])
        vectors[found.tokens] = torch.from_numpy(found.vectors).float()
        self.features = functional.pad(vectors, (0, 1), value=INTERCEPT)
        for table in self.tables:
            setattr(table, RATE_SCALE, OWN_RATE * getattr(table, RATE_SCALE, 1))

    @torch.no_grad()
    def __call__(self, progress: Progress, optimiser: Optimiser) -> None:
        if progress.step % STEPS_BETWEEN_UPDATES:
            return
        shared_rate = optimiser.rate * SHARED_RATE / (1 + progress.step / FAST_STEPS) ** 0.5
        for table in self.tables:
            # Another language's batch leaves this table's momentum as it was.
            if table in optimiser.updated:
                self.features = self.features.to(table.device)
                rate = shared_rate * getattr(table, RATE_SCALE) / OWN_RATE
                step = shared_step(self.features, optimiser.momentum(table))
                if hasattr(table, HELD_ROWS):
                    step.index_fill_(0, getattr(table, HELD_ROWS), 0)
                table.sub_(step, alpha=rate * STEPS_BETWEEN_UPDATES)


def shared_step(features: Tensor, gradient: Tensor) -> Tensor:
    of_map = features.T @ gradient
    return features @ (orthogonalise(of_map[None])[0] * matched_to_adamw(of_map.shape))
