"""What makes two languages' words likely translations, before any vector is compared."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from lexgraft.data.static_vectors import feature_rows, unit_rows
from lexgraft.initialisers.spelling import plain
from lexgraft.initialisers.word_vectors import WordVectors

SPELLING_WEIGHT = 0.4
FREQUENCY_WEIGHT = 0.03
SHAPE_WEIGHT = 0.2
SURE_LENGTH = 6
# Unrelated words share about this much of their n-grams.
CHANCE = 0.3


def word_prior(new: WordVectors, old: WordVectors, most: int) -> np.ndarray:
    """[new, old] for each side's commonest words, on the scale of a cosine."""
    ours, theirs = new.words[:most], old.words[:most]
    prior = SPELLING_WEIGHT * spelling_similarity(ours, theirs)
    shares = [np.log(s.counts[:most] / s.counts.sum()).astype(np.float32) for s in (new, old)]
    prior -= FREQUENCY_WEIGHT * np.abs(shares[0][:, None] - shares[1])
    prior -= np.float32(SHAPE_WEIGHT) * (shapes(ours)[:, None] != shapes(theirs))
    return prior


def shapes(words: Sequence[str]) -> np.ndarray:
    """0 for a word, 1 for one with a capital, 2 for a number and 3 for a mark."""
    kinds = (unicodedata.category(word[0]) for word in words)
    by_kind = {"Lu": 1, "Lt": 1, "Nd": 2}
    return np.array([by_kind.get(kind, 3 * (kind[0] in "PS")) for kind in kinds], np.int8)


def spelling_similarity(ours: Sequence[str], theirs: Sequence[str]) -> np.ndarray:
    """From 0 to 1, by shared character n-grams. Short words are alike by chance, and count less."""
    words = [plain(word) for word in (*ours, *theirs)]
    grams = unit_rows(feature_rows(map(_grams, words)))
    similarity = (grams[: len(ours)] @ grams[len(ours) :].T).toarray()
    similarity = ((similarity - CHANCE) / (1 - CHANCE)).clip(0)
    trust = np.array([trust_in_spelling(word) for word in ours], np.float32)
    return similarity * trust[:, None]


def trust_in_spelling(word: str) -> float:
    if not any(map(str.isalpha, word)):
        return 1
    return min(1, (len(word) - 1) / (SURE_LENGTH - 1)) ** 2


def _grams(word: str) -> list[str]:
    marked = f"<{word}>"
    return [marked[at : at + size] for size in (2, 3) for at in range(len(marked) - size + 1)]
