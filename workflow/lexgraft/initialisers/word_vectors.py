"""What a language's text says of its whole words. No tokenizer has a say in it."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from safetensors.numpy import load_file, save_file
from scipy import sparse

from lexgraft.data.static_vectors import DIMENSIONS, MOST_FITTED, static_vectors, unit
from lexgraft.errors import UserError

OWN_GROUPS = 600
CLUSTERS = 150
DISTANCES = (1, 2)


@dataclass(frozen=True)
class WordVectors:
    words: list[str]
    """Commonest first."""
    vectors: np.ndarray
    counts: np.ndarray
    groups: np.ndarray
    """Each of the commonest words is a group, and the others are clustered by their vectors."""
    bigrams: np.ndarray
    """[distance, group, group]: how often one follows the other. Two more groups come last: the
    words too rare for a vector, and the break between examples."""

    @classmethod
    def train(cls, words: list[str], ids: np.ndarray, rng: np.random.Generator) -> WordVectors:
        """From a text given as numbers of `words`."""
        trained = static_vectors(ids, len(words), rng, words)
        if not len(trained.tokens):
            raise UserError("Static vectors need a text with two distinct words or more.")
        # A small vocabulary spans fewer dimensions, and two languages must have equally many.
        vectors = np.pad(trained.vectors, ((0, 0), (0, DIMENSIONS - trained.vectors.shape[1])))
        own = np.arange(min(OWN_GROUPS, len(vectors)))
        groups = np.concatenate([own, len(own) + _clusters(vectors[len(own) :], rng)])
        size = int(groups.max()) + 3
        # `BREAK` is -1, and so finds the entry after the words'.
        by_id = np.append(np.full(len(words), size - 2), size - 1)
        by_id[trained.tokens] = groups
        text = by_id[ids]
        pairs = [np.bincount(text * size + np.roll(text, -d), minlength=size**2) for d in DISTANCES]
        bigrams = np.reshape(pairs, (-1, size, size)).astype(np.float32)
        return cls([words[i] for i in trained.tokens], vectors, trained.counts, groups, bigrams)

    @property
    def own_groups(self) -> int:
        return min(OWN_GROUPS, len(self.words))

    def group_vectors(self) -> np.ndarray:
        """Of all groups but the break. The words without a vector get zeros."""
        return summed(self.groups, self.bigrams.shape[1] - 1, self.vectors, self.counts)

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        pq.write_table(pa.table({"word": self.words}), folder / "words.parquet")
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        arrays["vectors"] = self.vectors.astype(np.float16, order="C")
        save_file(arrays, folder / "vectors.safetensors")

    @classmethod
    def load(cls, folder: Path) -> WordVectors:
        arrays = load_file(folder / "vectors.safetensors")
        arrays["vectors"] = arrays["vectors"].astype(np.float32)
        return cls(pq.ParquetFile(folder / "words.parquet").read()["word"].to_pylist(), **arrays)


def summed(groups: np.ndarray, size: int, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The direction of each group's weighted sum."""
    places = groups, np.arange(len(groups))
    members = sparse.csr_array((weights.astype(np.float32), places), shape=(size, len(groups)))
    return unit(members @ vectors)


def _clusters(vectors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spherical k-means."""
    if not len(vectors):
        return np.zeros(0, int)
    fitted = vectors[:MOST_FITTED]
    centres = fitted[rng.permutation(len(fitted))[:CLUSTERS]]
    for _ in range(6):
        centres = summed((fitted @ centres.T).argmax(1), len(centres), fitted, np.ones(len(fitted)))
    return (vectors @ centres.T).argmax(1)
