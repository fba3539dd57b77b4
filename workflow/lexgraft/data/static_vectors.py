"""Static vectors: positive pointwise mutual information with contexts, reduced by SVD."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lexgraft.data.samples import BREAK

DIMENSIONS = 200
MOST_VECTORS = 60_000
# The commonest types decide the directions, and the others are projected onto them.
MOST_FITTED = 10_000
CONTEXT_TYPES = 2000
# Each group of offsets has its own columns, and a weight. The neighbour at a given side tells a
# word's class, and those further off tell its topic.
CONTEXTS = (((-1,), 1.0), ((1,), 1.0), ((-2,), 0.5), ((2,), 0.5), ((-5, -4, -3, 3, 4, 5), 0.5))
SMOOTHING = 0.75
POWER = 0.5
ENDING_WEIGHT = 0.3


@dataclass(frozen=True)
class StaticVectors:
    tokens: np.ndarray
    """The ids that have a vector, commonest first."""
    vectors: np.ndarray
    """A row of length 1 for each of `tokens`."""
    counts: np.ndarray
    """Of each of `tokens`."""


def static_vectors(
    ids: np.ndarray,
    size: int,
    rng: np.random.Generator,
    spelt: Sequence[str] | None = None,
) -> StaticVectors:
    """Vectors for a stream of ids below `size`, in which `BREAK` ends each example.

    With `spelt`, the text of each id, endings count as contexts: a rare word has few others.
    """
    stream = np.where(ids == BREAK, size, ids)
    counts = np.bincount(stream, minlength=size + 1)
    commonest = np.argsort(-counts, kind="stable")
    tokens = commonest[(counts[commonest] > 0) & (commonest < size)][:MOST_VECTORS]
    if len(tokens) < 2:
        return StaticVectors(tokens[:0], np.zeros((0, 1), np.float32), counts[:0])
    places = stream.astype(np.int32), np.arange(len(stream), dtype=np.int32)
    ones = np.ones(len(stream), np.float32)
    occurrences = sparse.csr_array((ones, places), shape=(size + 1, len(stream)))[tokens]
    # Rare types share the last column, and `BREAK` is a context like any other.
    columns = np.argsort(commonest).clip(max=CONTEXT_TYPES).astype(np.int32)[stream]
    blocks = [weight * ppmi(_count(occurrences, columns, offsets)) for offsets, weight in CONTEXTS]
    matrix = unit_rows(sparse.hstack(blocks, format="csr"))
    if spelt is not None:
        endings = feature_rows(_endings(spelt[token]) for token in tokens.tolist())
        matrix = sparse.hstack([matrix, ENDING_WEIGHT * unit_rows(endings)], format="csr")
    vectors = unit(_reduce(matrix, DIMENSIONS, rng))
    return StaticVectors(tokens, unit(vectors - vectors[:MOST_FITTED].mean(0)), counts[tokens])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / np.sqrt(matrix.power(2).sum(1)).clip(1e-12)) @ matrix


def feature_rows(features: Iterable[Iterable[str]]) -> sparse.csr_array:
    """A row for each item, with a 1 in the column of each of its features."""
    numbers: dict[str, int] = {}
    rows = [{numbers.setdefault(name, len(numbers)) for name in names} for names in features]
    columns = np.array([column for row in rows for column in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns, starts), shape=(len(rows), len(numbers)))


def ppmi(counts: sparse.csr_array) -> sparse.csr_array:
    """Contexts' shares are smoothed, as rare contexts would otherwise score highest."""
    contexts = counts.sum(0) ** SMOOTHING
    expected = np.repeat(counts.sum(1), np.diff(counts.indptr)) * contexts[counts.indices]
    scores = counts.copy()
    scores.data = np.log(counts.data * contexts.sum() / expected).clip(0)
    scores.eliminate_zeros()
    return scores


def _endings(word: str) -> list[str]:
    shape = "<capital>" if word[:1].isupper() else "<number>" if word[:1].isdigit() else None
    return [shape] if shape else [word[-size:] for size in (1, 2, 3, 4) if size + 2 <= len(word)]


def _count(
    occurrences: sparse.csr_array, columns: np.ndarray, offsets: tuple[int, ...]
) -> sparse.csr_array:
    """How often each type has each context at one of `offsets`."""
    around = np.stack([np.roll(columns, -offset) for offset in offsets], axis=1).ravel()
    starts = np.arange(0, len(around) + 1, len(offsets), dtype=np.int32)
    ones, shape = np.ones(len(around), np.float32), (len(columns), CONTEXT_TYPES + 1)
    return occurrences @ sparse.csr_array((ones, around, starts), shape=shape)


def _reduce(matrix: sparse.csr_array, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Randomised truncated SVD, with the singular values raised to `POWER`."""
    fitted = matrix[:MOST_FITTED]
    basis = rng.standard_normal((fitted.shape[0], dimensions + 20), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(fitted @ (fitted.T @ basis))[0]
    projected = fitted.T @ basis
    squares, directions = np.linalg.eigh(projected.T @ projected)
    kept = np.flatnonzero(squares > 1e-5 * squares[-1])[::-1][:dimensions]
    return matrix @ (projected @ (directions[:, kept] * squares[kept] ** (POWER / 2 - 1)))
