"""Token distributions."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from lexgraft.config.generators import Distributed
from lexgraft.config.jobs import Role
from lexgraft.data.generators.chunks import stream
from lexgraft.data.token_ids import read_counts
from lexgraft.spec.generators import token_distribution
from lexgraft.spec.tokenizers import FIRST_WORD_ID

Draw = Callable[[np.random.Generator, np.ndarray], np.ndarray]
"""Given how many draws each sentence needs, returns them all in one array."""

_SCORES_AT_ONCE = 2**17


class Weighted:
    """Draws indices by their weights, as `rng.choice` does but several times as fast.

    The unit interval is cut into equal cells. Only a cell that holds several indices is searched.
    """

    def __init__(self, weights: np.ndarray) -> None:
        totals = np.cumsum(weights)
        cells = min(32 * len(weights) + 1024, 2**22)
        self.bounds = totals / totals[-1] * cells
        at_edges = self.bounds.searchsorted(np.arange(cells + 1), "right").astype(np.int32)
        self.index_of_cell = np.where(at_edges[:-1] == at_edges[1:], at_edges[:-1], -1)

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        points = rng.random(size)
        points *= len(self.index_of_cell)
        drawn = self.index_of_cell.take(points.astype(int))
        unsure = np.flatnonzero(drawn < 0)
        drawn[unsure] = self.bounds.searchsorted(points[unsure], "right")
        return drawn


def token_sampler(settings: Distributed, types: int, inputs: dict[Role, Path]) -> Draw:
    match token_distribution(settings):
        case "uniform":
            return lambda rng, counts: rng.integers(types, size=counts.sum())
        case "log-linear":
            rng = stream("language", settings.seed)
            vectors = rng.standard_normal((settings.topic_dimensions, types))
            return partial(_log_linear, vectors.astype(np.float32))
        case "zipf":
            weights = zipf_weights(types, settings.zipf_exponent, settings.zipf_offset)
        case "unigram":
            weights = np.sort(read_counts(inputs["frequencies"])[FIRST_WORD_ID:])[::-1][:types]
    weighted = Weighted(weights)
    return lambda rng, counts: weighted.draw(rng, counts.sum())


def zipf_weights(types: int, exponent: float = 1.0, offset: float = 0.0) -> np.ndarray:
    return (np.arange(1.0, types + 1) + offset) ** -exponent


def _log_linear(vectors: np.ndarray, rng: np.random.Generator, counts: np.ndarray) -> np.ndarray:
    """Draws a block of words, then a word in it, which spares a running total over all words."""
    dimensions, types = vectors.shape
    side = math.isqrt(types - 1) + 1
    step = max(1, _SCORES_AT_ONCE // types)
    weights = np.zeros((step, side * side), np.float32)
    blocks = weights.reshape(step, side, side)
    drawn = []
    for start in range(0, len(counts), step):
        some = counts[start : start + step]
        scores = rng.standard_normal((len(some), dimensions), np.float32) @ vectors
        scores -= scores.max(axis=1, keepdims=True)
        np.exp(scores, out=weights[: len(some), :types])
        sentence = np.repeat(np.arange(len(some)), some)
        block = _pick(rng, np.einsum("sbw->sb", blocks).cumsum(axis=1)[sentence])
        drawn.append(block * side + _pick(rng, blocks[sentence, block].cumsum(axis=1)))
    return np.concatenate(drawn)


def _pick(rng: np.random.Generator, running_totals: np.ndarray) -> np.ndarray:
    points = rng.random((len(running_totals), 1)) * running_totals[:, -1:]
    return np.argmax(running_totals > points, axis=1)
