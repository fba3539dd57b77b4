"""Aligns words: IBM model 1, then an HMM (Vogel et al. 1996), in both directions at once.

The two directions are trained to agree (Liang et al. 2006). Each scores a pair of words by the
words and by their stems, which is what a small corpus of an inflecting language needs.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from anyascii import anyascii

from lexgraft.alignment.words import Sentences, lower_case, numbered

MODEL_1_ROUNDS, HMM_ROUNDS = 3, 3
LONGEST_SENTENCE = 100
LONGEST_JUMP = 8
NULL_SHARE = 0.15
STEM_LETTERS = 4
STEM_SHARE = 0.5
SMOOTHING = 0.002
# Counts given in advance to two stems that are spelt alike, as names and numbers are.
SPELT_ALIKE = 1.0
SMALLEST_LINK = 0.05
BATCH_CELLS = 200_000
# Sentences are padded to one of these lengths, so that few shapes remain.
LENGTHS = np.array([1, 2, 4, 6, 8, 10, 12, 15, 18, 22, 27, 33, 40, 50, 64, 80, LONGEST_SENTENCE])
TINY = np.float32(1e-20)


@dataclass(frozen=True)
class Links:
    """Positions in each side's `ids`, and how probable it is that they translate each other."""

    l1: np.ndarray
    l2: np.ndarray
    probability: np.ndarray


@dataclass(frozen=True)
class _Side:
    """Lower-cased words and their stems. Number 0 is padding."""

    tokens: np.ndarray
    stem_of: np.ndarray
    stems: list[str]
    share_of_text: np.ndarray
    share_of_stem: np.ndarray

    @classmethod
    def of(cls, sentences: Sentences) -> _Side:
        words, lower = numbered(["", *map(lower_case, sentences.words)])
        stems, stem_of = numbered(word[:STEM_LETTERS] for word in words)
        tokens = np.append(lower[1:][sentences.ids], np.int32(0))
        counts = np.bincount(tokens, minlength=len(words)) + 1e-3
        share_of_stem = counts / np.bincount(stem_of, counts)[stem_of]
        shares = (counts / counts.sum()).astype(np.float32), share_of_stem.astype(np.float32)
        return cls(tokens, stem_of, stems, *shares)


class _Table:
    """Every pair of words that meet in a sentence pair, and the pair of their stems."""

    def __init__(self, sides: tuple[_Side, _Side], keys: np.ndarray) -> None:
        self.sides = sides
        self.words = [half.astype(np.int32) for half in np.divmod(keys, len(sides[1].stem_of))]
        first, second = (side.stem_of[words] for side, words in zip(sides, self.words, strict=True))
        keys, self.stem_pair = _distinct(first.astype(np.int64) * len(sides[1].stems) + second)
        self.stems = [half.astype(np.int32) for half in np.divmod(keys, len(sides[1].stems))]
        self.real = (first > 0) & (second > 0)
        _, spelt = numbered(_outline(stem) for side in sides for stem in side.stems)
        self.alike = spelt[self.stems[0]] == spelt[len(sides[0].stems) + self.stems[1]]

    def emissions(self, counts: np.ndarray, given: int) -> np.ndarray:
        """The probability of the other side's word, given that of side `given`."""
        other, words = self.sides[1 - given], self.words[1 - given]
        stem_counts = np.bincount(self.stem_pair, counts) + SPELT_ALIKE * self.alike
        by_word = _conditional(counts, self.words[given])
        by_stem = _conditional(stem_counts, self.stems[given])[self.stem_pair]
        by_stem *= other.share_of_stem[words]
        return ((1 - STEM_SHARE) * by_word + STEM_SHARE * by_stem) * self.real


def align(
    l1: Sentences,
    l2: Sentences,
    rows: np.ndarray,
    progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> Links:
    """Of the sentence pairs `rows`, whose sides have 1 to `LONGEST_SENTENCE` words."""
    sides = _Side.of(l1), _Side.of(l2)
    batches = list(_batches(l1, l2, rows))
    tokens = [(sides[0].tokens[first], sides[1].tokens[second]) for first, second in batches]
    cells, table = _cells(tokens, sides)
    counts = table.real * np.float32(1e-3)
    jumps = [1 / (1.5 + abs(np.arange(-LONGEST_JUMP, LONGEST_JUMP + 1) - 1))] * 2
    found = []
    rounds = MODEL_1_ROUNDS + HMM_ROUNDS
    for done in range(rounds):
        progress(done, rounds)
        emissions = [table.emissions(counts, given) for given in (0, 1)]
        counts = np.zeros_like(counts)
        jump_counts = [np.ones_like(jumps[0]) for _ in sides]
        for positions, words, cell in zip(batches, tokens, cells, strict=True):
            posteriors = []
            for given, view in enumerate((cell.transpose(1, 0, 2), cell)):
                emitted = words[1 - given]
                null = np.where(emitted > 0, sides[1 - given].share_of_text[emitted], 1)
                scores, null = emissions[given].take(view), null * np.float32(NULL_SHARE)
                if done < MODEL_1_ROUNDS:
                    null *= (words[given] > 0).sum(0)
                    posteriors.append(scores / (scores.sum(1) + null)[:, None])
                else:
                    posteriors.append(_hmm(scores, null, jumps[given], jump_counts[given]))
            agreed = posteriors[0].transpose(1, 0, 2) * posteriors[1]
            agreed = np.sqrt(agreed, out=agreed)
            np.add.at(counts, cell.ravel(), agreed.ravel())
            if done == rounds - 1:
                i, j, row = np.nonzero(agreed > SMALLEST_LINK)
                found.append((positions[0][i, row], positions[1][j, row], agreed[i, j, row]))
        if done >= MODEL_1_ROUNDS:
            jumps = jump_counts
    return Links(*map(np.concatenate, zip(*found, strict=True)))


def _batches(l1: Sentences, l2: Sentences, rows: np.ndarray) -> Iterator[list[np.ndarray]]:
    """For each side, positions by [word, sentence]. Padding is -1."""
    sides = [(side.offsets[rows], side.lengths[rows]) for side in (l1, l2)]
    shapes = np.stack([LENGTHS[LENGTHS.searchsorted(lengths)] for _, lengths in sides])
    order = np.lexsort(shapes)
    for group in np.split(order, 1 + np.flatnonzero(np.diff(shapes[:, order]).any(0))):
        steps = [np.arange(size, dtype=np.int32)[:, None] for size in shapes[:, group[0]]]
        parts = 1 + len(group) * len(steps[0]) * len(steps[1]) // BATCH_CELLS
        for part in np.array_split(group, parts):
            yield [
                np.where(step < lengths[part], starts[part] + step, -1)
                for step, (starts, lengths) in zip(steps, sides, strict=True)
            ]


def _cells(
    tokens: list[tuple[np.ndarray, np.ndarray]], sides: tuple[_Side, _Side]
) -> tuple[list[np.ndarray], _Table]:
    """For each batch, by [L1 word, L2 word, sentence], the pair's place in the table."""
    width = len(sides[1].stem_of)
    keys = [first[:, None].astype(np.int64) * width + second for first, second in tokens]
    encoded = pa.chunked_array([key.ravel() for key in keys]).dictionary_encode().chunks
    shapes = [key.shape for key in keys]
    del keys
    cells = [c.indices.to_numpy().reshape(shape) for c, shape in zip(encoded, shapes, strict=True)]
    return cells, _Table(sides, encoded[-1].dictionary.to_numpy())


def _hmm(
    scores: np.ndarray, null: np.ndarray, jumps: np.ndarray, jump_counts: np.ndarray
) -> np.ndarray:
    """Posteriors by [emitted word, given word, sentence]. Adds to `jump_counts`.

    A word with no counterpart leaves the position where it was, so it needs no states of its own.
    """
    steps, size, _ = scores.shape
    distance = np.arange(size)[:, None] - np.arange(size)
    jump = distance.clip(-LONGEST_JUMP, LONGEST_JUMP) + LONGEST_JUMP
    # The longest jump stands for all longer ones, which share its probability.
    moves = jumps[jump] / (jump[:, None] == jump).sum(0)
    moves = (moves / moves.sum(0)).astype(np.float32)
    before, linked, totals = np.empty_like(scores), np.empty_like(scores), np.empty_like(null)
    state = np.zeros_like(scores[0])
    state[0] = 1
    for step in range(steps):
        before[step] = state
        np.multiply(moves @ state, scores[step], out=linked[step])
        state = linked[step] + state * null[step]
        totals[step] = state.sum(0)
        state /= totals[step]
    after, moved = np.ones_like(state), np.zeros_like(moves)
    for step in reversed(range(steps)):
        after /= totals[step]
        linked[step] *= after
        ahead = after * scores[step]
        moved += ahead @ before[step].T
        after = moves.T @ ahead + after * null[step]
    jump_counts += np.bincount(jump.ravel(), (moved * moves).ravel(), len(jump_counts))
    return linked


def _conditional(counts: np.ndarray, given: np.ndarray) -> np.ndarray:
    totals = np.bincount(given, counts) + 100 * SMOOTHING
    return (counts.astype(np.float32) + np.float32(1e-7)) / totals.astype(np.float32)[given]


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    encoded = pa.array(keys).dictionary_encode()
    return encoded.dictionary.to_numpy(), encoded.indices.to_numpy()


def _outline(stem: str) -> str:
    """What is left to compare across alphabets and spelling rules."""
    return anyascii(stem).lower().replace("c", "k").replace("y", "i")[:STEM_LETTERS]
