"""The L1's words as the encoder reads them."""

from itertools import chain

import numpy as np
from anyascii import anyascii
from scipy import sparse

from lexgraft.alignment.words import capitalised, is_mark, lower_case, numbered
from lexgraft.initialisers.extended_vocabulary import Extension, as_token
from lexgraft.initialisers.mixtures import Mixture, mixture, one_hot
from lexgraft.initialisers.spelling import METASPACE
from lexgraft.models.words import word_pieces

# Of a word in several pieces, the first says most.
FIRST_PIECE = 2.0


class L1Words:
    """The given words, then the encoder's own, then each with a capital and without."""

    def __init__(self, words: list[str], extension: Extension) -> None:
        self.extension = extension
        self.whole = [t[1:] for t in extension.pieces if t[0] == METASPACE and t[1:].isalpha()]
        known = [*words, *self.whole]
        self.words, _ = numbered([*known, *map(capitalised, known), *map(lower_case, known)])
        self.index = {word: i for i, word in enumerate(self.words)}
        self.to_capital, self.to_lower = (
            one_hot([self.index.get(case(w), i) for i, w in enumerate(self.words)], len(self.words))
            for case in (capitalised, lower_case)
        )
        self.rows = self.spelt(self.words)
        self.frequency = self._guess_frequency(self.rows)

    def spelt(self, words: list[str]) -> Mixture:
        """[word, original piece]. Marks that the encoder lacks read as their ASCII kin."""
        original = self.extension.original
        plain = [anyascii(word) or word if is_mark(word) else word for word in words]
        own = [self.extension.pieces.get(as_token(word)) for word in plain]
        cut = word_pieces(original, (w for w, i in zip(plain, own, strict=True) if i is None))
        pieces = [
            cut[word] or [original.special_ids["unk"]] if i is None else [i]
            for word, i in zip(plain, own, strict=True)
        ]
        rows = np.repeat(np.arange(len(words)), [len(ids) for ids in pieces])
        weights = np.where(np.diff(rows, prepend=-1) > 0, FIRST_PIECE, 1)
        shape = len(words), self.extension.size
        return mixture(rows, np.fromiter(chain(*pieces), int), weights, shape)

    def _guess_frequency(self, rows: sparse.csr_array) -> np.ndarray:
        """By Zipf's law, since tokenizers number their words roughly by frequency."""
        is_whole = np.diff(rows.indptr) == 1
        ids = np.where(is_whole, rows.indices[rows.indptr[:-1]], self.extension.size)
        ranks = np.argsort(np.argsort(ids, kind="stable"))
        return np.asarray(1 / (100 + np.where(is_whole, ranks, 2 * is_whole.sum())))
