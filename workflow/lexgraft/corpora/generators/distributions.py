"""Token distributions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from lexgraft.corpora.generators.chunks import stream
from lexgraft.corpora.special_tokens import FIRST_WORD_ID
from lexgraft.corpora.token_ids import read_counts
from lexgraft.study.schema.generators import Distributed

Draw = Callable[[np.random.Generator, np.ndarray], np.ndarray]
"""Given how many draws each sentence needs, returns them all in one array."""

_SCORES_AT_ONCE = 2**17


def token_sampler(settings: Distributed, types: int, inputs: dict[str, Path]) -> Draw:
    match settings.token_distribution:
        case "uniform":
            return lambda rng, counts: rng.integers(types, size=counts.sum())
        case "log-linear":
            rng = stream("language", settings.seed)
            return partial(_log_linear, rng.standard_normal((settings.topic_dimensions, types)))
        case "zipf":
            weights = zipf_weights(types, settings.zipf_exponent, settings.zipf_offset)
        case "unigram":
            weights = np.sort(read_counts(inputs["frequencies"])[FIRST_WORD_ID:])[::-1][:types]
    return lambda rng, counts: draw(rng, weights, counts.sum())


def zipf_weights(types: int, exponent: float = 1.0, offset: float = 0.0) -> np.ndarray:
    return (np.arange(1.0, types + 1) + offset) ** -exponent


def draw(rng: np.random.Generator, weights: np.ndarray, size: int) -> np.ndarray:
    """Independent indices into `weights`. Shuffled counts are much faster than `rng.choice`."""
    drawn = np.repeat(np.arange(len(weights)), rng.multinomial(size, weights / weights.sum()))
    rng.shuffle(drawn)
    return drawn


def _log_linear(vectors: np.ndarray, rng: np.random.Generator, counts: np.ndarray) -> np.ndarray:
    dimensions, types = vectors.shape
    step = max(1, _SCORES_AT_ONCE // types)
    drawn = []
    for start in range(0, len(counts), step):
        some = counts[start : start + step]
        scores = rng.standard_normal((len(some), dimensions)) @ vectors
        scores -= scores.max(axis=1, keepdims=True)
        # One running total over all the sentences lets one search serve them all.
        totals = np.cumsum(np.exp(scores, out=scores))
        bounds = np.append(0, totals[types - 1 :: types])
        sentence = np.repeat(np.arange(len(some)), some)
        found = totals.searchsorted(rng.uniform(bounds[sentence], bounds[sentence + 1]))
        drawn.append(np.clip(found - sentence * types, 0, types - 1))
    return np.concatenate(drawn)
