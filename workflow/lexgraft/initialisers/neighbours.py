"""Starts from static vectors: a new token's row is made of the rows of the tokens nearest to it."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from lexgraft.data.static_vectors import StaticVectors
from lexgraft.initialisers.mapping import hubness
from lexgraft.initialisers.mixtures import Mixture, Shape, mixture, sparsemax
from lexgraft.initialisers.token_vectors import TokenVectors

NEAREST = 10
TEMPERATURE = 0.1
FEWEST_OCCURRENCES = 10
CHUNK = 512
HUB_SAMPLE = 4000
# What a difference in each of `TokenVectors.traits` costs, and one in log frequency, as cosines.
TRAIT_COSTS = (1.0, 0.3, 0.3, 0.5, 0.5)
FREQUENCY_COST = 0.02


def nearest(new: TokenVectors, old: TokenVectors, like_for_like: bool) -> Mixture:
    """WECHSEL's weights. `like_for_like` also avoids hubs, and prefers tokens of the same kind."""
    shape = len(new.counts), len(old.counts)
    rows, columns = np.flatnonzero(new.counts), np.flatnonzero(old.counts >= FEWEST_OCCURRENCES)
    if not len(rows) or not len(columns):
        return sparse.csr_array(shape, dtype=np.float32)
    ours, theirs = torch.from_numpy(new.vectors[rows]), torch.from_numpy(old.vectors[columns])
    if like_for_like:
        our_traits, their_traits = _traits(new, rows), _traits(old, columns)
        common = ours[np.argsort(-new.counts[rows], kind="stable")[:HUB_SAMPLE]]
        hubs = torch.cat([hubness(part @ common.T) for part in theirs.split(CHUNK)])
    found = []
    for chunk in torch.arange(len(rows)).split(CHUNK):
        scores = ours[chunk] @ theirs.T
        if like_for_like:
            scores -= hubs / 2 + torch.cdist(our_traits[chunk], their_traits)
        found.append(scores.topk(min(NEAREST, len(columns))))
    values, best = (torch.cat(parts) for parts in zip(*found, strict=True))
    weights = (values / TEMPERATURE).softmax(1).numpy()
    return mixture(rows.repeat(best.shape[1]), columns[best.numpy()], weights, shape)


def nearest_shared(new: StaticVectors, shared: dict[int, int], shape: Shape) -> Mixture:
    """FOCUS's weights: over the tokens of both vocabularies, by the new language's vectors."""
    frequent = new.counts >= FEWEST_OCCURRENCES
    tokens, vectors = new.tokens[frequent], torch.from_numpy(new.vectors[frequent])
    is_anchor = np.isin(tokens, list(shared))
    if not is_anchor.any():
        return sparse.csr_array(shape, dtype=np.float32)
    anchors = vectors[torch.from_numpy(is_anchor)]
    chunks = (sparsemax(part @ anchors.T).numpy() for part in vectors.split(CHUNK))
    weights = sparse.vstack([sparse.coo_array(chunk) for chunk in chunks], format="coo")
    theirs = np.array([shared[token] for token in tokens[is_anchor]])
    return mixture(tokens[weights.row], theirs[weights.col], weights.data, shape)


def _traits(tokens: TokenVectors, ids: np.ndarray) -> Tensor:
    frequency = FREQUENCY_COST * np.log(tokens.counts[ids] / tokens.counts.sum())
    return torch.from_numpy(np.column_stack([tokens.traits[ids] * TRAIT_COSTS, frequency])).float()
