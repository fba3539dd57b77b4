"""Artificial languages: sentence lengths, a token distribution and a structure, put together."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lexgraft.config import generators as schema
from lexgraft.config.jobs import Role
from lexgraft.data.generators import histograms, structures
from lexgraft.data.generators.chunks import Chunk, numbered_words, stream
from lexgraft.data.generators.distributions import Weighted, token_sampler
from lexgraft.data.offsets import positions_in, starts_of
from lexgraft.spec.generators import MIXED_OPEN_PROBABILITY

_CLOSE_EVERY_PAIR = (schema.Nesting, schema.Flat, schema.BoundedShuffle, schema.Copy)


class ArtificialLanguage:
    def __init__(self, settings: schema.Artificial, inputs: dict[Role, Path]) -> None:
        self.settings = settings
        histogram = histograms.sentence_lengths(settings, inputs)
        self.lengths, self.step = Weighted(histogram), _sentences_at_once(histogram)
        distinct = isinstance(settings, schema.Paired) and settings.pairs == "distinct"
        types = settings.vocab_size // 2 if distinct else settings.vocab_size
        self.tail_offset = types if distinct else 0
        self.words = numbered_words(types)
        if distinct:
            self.words = numbered_words(types, "qh") + numbered_words(types, "qt")
        if isinstance(settings, schema.Distributed):
            self.draw_tokens = token_sampler(settings, types, inputs)
        if isinstance(settings, schema.AtDistances):
            self.distances = Weighted(_distances(settings))

    def chunks(self, split: str, sentences: int) -> Iterator[Chunk]:
        rng = stream(split, self.settings.seed)
        for start in range(0, sentences, self.step):
            lengths = self._draw_lengths(rng, min(self.step, sentences - start))
            yield Chunk(lengths, self._tokens(rng, lengths))

    def _draw_lengths(self, rng: np.random.Generator, sentences: int) -> np.ndarray:
        lengths = self.lengths.draw(rng, sentences).astype(int)
        if not isinstance(self.settings, _CLOSE_EVERY_PAIR):
            return lengths
        extra_pair = rng.integers(2, size=sentences)
        # The published generator adds a pair to even lengths too. Lengths asked for are kept.
        if self.settings.lengths is not None:
            extra_pair &= lengths
        return 2 * np.maximum(lengths // 2 + extra_pair, 1)

    def _tokens(self, rng: np.random.Generator, lengths: np.ndarray) -> np.ndarray:
        if isinstance(self.settings, schema.Unstructured):
            return self.draw_tokens(rng, lengths)
        if isinstance(self.settings, schema.ShuffledRuns):
            return _shuffled_runs(rng, lengths, self.settings)
        heads = self._heads(rng, lengths)
        is_tail = heads != np.arange(len(heads), dtype=np.int32)
        opened = np.flatnonzero(~is_tail)
        counts = lengths - np.add.reduceat(is_tail, starts_of(lengths), dtype=np.int32)
        pairs = np.empty(len(heads), np.int32)
        pairs[opened] = self.draw_tokens(rng, counts)
        pairs = pairs.take(heads)
        if isinstance(self.settings, schema.Dyck) and self.settings.generator == "shuffle-dyck":
            pairs = structures.reorder_tails(rng, lengths, pairs, is_tail)
        return pairs + np.int32(self.tail_offset) * is_tail

    def _heads(self, rng: np.random.Generator, lengths: np.ndarray) -> np.ndarray:
        match self.settings:
            case schema.Nesting(open_probability=opens):
                return structures.nesting(rng, lengths, opens)
            case schema.Flat():
                return structures.flat(rng, lengths)
            case schema.Dyck(open_probability=opens, max_depth=depth):
                return structures.dyck(rng, lengths, opens, depth)
            case schema.Crossing(max_shift=shift):
                return structures.crossing(rng, lengths, self.distances, shift)
            case schema.Mixed(
                max_shift=shift, crossing_probability=crosses, open_probability=opens
            ):
                return structures.crossing(rng, lengths, self.distances, shift, crosses, opens)
            case schema.BoundedShuffle(span=span):
                return structures.bounded_shuffle(rng, lengths, span)
            case schema.Copy(block=block):
                return structures.copy(lengths, block)
        raise TypeError(f"{type(self.settings).__name__} has no structure")


def _distances(settings: schema.AtDistances) -> np.ndarray:
    if settings.treebank:
        return histograms.treebank_distances(settings.treebank)
    return histograms.nested_distances(
        getattr(settings, "open_probability", MIXED_OPEN_PROBABILITY)
    )


def _sentences_at_once(histogram: np.ndarray) -> int:
    """Few enough tokens to stay in the cache, yet enough sentences to make each step worthwhile."""
    mean = np.average(np.arange(len(histogram)), weights=histogram)
    return int(max(2**18 / mean, min(4096, 2**22 / mean), 1))


def _shuffled_runs(
    rng: np.random.Generator, lengths: np.ndarray, settings: schema.ShuffledRuns
) -> np.ndarray:
    within = positions_in(lengths) % settings.span
    run = np.cumsum(within == 0) - 1
    lowest = rng.integers(settings.vocab_size - settings.span + 1, size=run[-1] + 1)
    return (lowest[run] + within)[structures.shuffled_within(rng, run)]
