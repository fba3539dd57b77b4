"""Artificial languages: sentence lengths, a token distribution and a structure, put together."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from lexgraft.config import generators as schema
from lexgraft.config.files import DataFile
from lexgraft.config.jobs import Role
from lexgraft.data.generators import structures
from lexgraft.data.generators.chunks import Chunk, numbered_words, stream
from lexgraft.data.generators.distributions import Weighted, token_sampler
from lexgraft.data.offsets import positions_in, starts_of
from lexgraft.data.readers.conllu import read_conllu
from lexgraft.errors import UserError
from lexgraft.spec.generators import MIXED_OPEN_PROBABILITY

_CLOSE_EVERY_PAIR = (schema.Nesting, schema.Flat, schema.BoundedShuffle, schema.Copy)


class ArtificialLanguage:
    def __init__(self, settings: schema.Artificial, inputs: dict[Role, Path]) -> None:
        self.settings = settings
        histogram = sentence_lengths(settings, inputs)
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
        return treebank_distances(settings.treebank)
    return nested_distances(getattr(settings, "open_probability", MIXED_OPEN_PROBABILITY))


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


# Ri and Tsuruoka's sample of 10,000 sentences of English Wikipedia, with 6 to 60 words.
# fmt: off
WIKIPEDIA = np.array([
    0, 0, 0, 0, 0, 0,
    303, 303, 342, 308, 275, 310, 337, 356, 340, 309,
    321, 358, 319, 331, 343, 310, 310, 350, 284, 284,
    307, 252, 246, 255, 209, 207, 177, 168, 165, 128,
    149, 133, 109, 123, 102, 99, 81, 81, 73, 60,
    61, 44, 43, 43, 52, 39, 26, 30, 29, 24,
    34, 18, 8, 17, 15,
])
# fmt: on


def sentence_lengths(settings: schema.Artificial, inputs: dict[Role, Path]) -> np.ndarray:
    """As counts indexed by the length, like the distances below."""
    match settings.lengths:
        case int(length):
            return np.bincount([length])
        case schema.LengthRange(min=shortest, max=longest):
            return np.bincount(np.arange(shortest, longest + 1))
        case str():
            batches = pq.ParquetFile(inputs["lengths"] / "train.parquet").iter_batches(4096)
            lengths = np.concatenate([np.diff(batch["ids"].offsets) for batch in batches])
            return np.bincount(lengths[lengths > 0])
    return WIKIPEDIA


def treebank_distances(files: list[DataFile]) -> np.ndarray:
    distances = [
        abs(head - position)
        for file in files
        for sentence in read_conllu(file)
        for position, head in enumerate(sentence.heads, 1)
        if head and head != position
    ]
    if not distances:
        names = ", ".join(str(file.path) for file in files)
        raise UserError(f"{names}: `treebank` needs dependency arcs, and the HEAD column has none")
    return np.bincount(distances)


def nested_distances(open_probability: float) -> np.ndarray:
    """Measured on lines of 512 tokens, as Papadimitriou and Jurafsky (2023) have them."""
    heads = structures.dyck(stream("language"), np.full(512, 512), open_probability, None)
    distances = np.arange(len(heads)) - heads
    return np.bincount(distances[distances > 0])
