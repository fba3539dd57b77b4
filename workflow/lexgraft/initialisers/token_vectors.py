"""Vectors for a tokenizer's tokens, from those of the words that they stand in."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from scipy import sparse

from lexgraft.data.static_vectors import unit
from lexgraft.initialisers.similarity import shapes
from lexgraft.initialisers.word_vectors import WordVectors
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.words import word_pieces

PLACE_WEIGHT = 0.3


@dataclass(frozen=True)
class TokenVectors:
    """Every array has a row for each id. A token that stands in no word has zeros."""

    words: WordVectors
    vectors: np.ndarray
    counts: np.ndarray
    traits: np.ndarray
    """How often it starts its word, ends it, and stands in a name, a number or a mark."""
    first: sparse.csr_array
    """[token, word]: 1 where the token starts the word."""
    whole: sparse.csr_array
    """[token, word]: 1 where the token is the whole word."""


def token_vectors(words: WordVectors, lexicon: Lexicon, unknown: bool = False) -> TokenVectors:
    """With `unknown`, that token too gets the vector of the words that it stands for."""
    vocabulary, size = lexicon.vocabulary, len(lexicon.rows)
    pieces = list(word_pieces(vocabulary, words.words).values())
    lengths = np.array([len(ids) for ids in pieces])
    tokens = np.fromiter(chain(*pieces), np.int64)
    word = np.repeat(np.arange(len(pieces)), lengths)
    starts, ends = np.diff(word, prepend=-1) > 0, np.diff(word, append=len(pieces)) > 0
    ordinary = ~np.isin(tokens, list(vocabulary.special_ids.values()))
    ordinary |= unknown & (tokens == vocabulary.special_ids["unk"])

    def where(kept: np.ndarray) -> sparse.csr_array:
        kept = kept & ordinary
        ones = np.ones(kept.sum(), np.float32)
        return sparse.csr_array((ones, (tokens[kept], word[kept])), shape=(size, len(pieces)))

    anywhere, first = where(ordinary), where(starts)
    often = words.counts.astype(np.float32)
    counts = anywhere @ often
    shaped = anywhere @ (often[:, None] * (shapes(words.words)[:, None] == (1, 2, 3)))
    traits = np.column_stack([first @ often, where(ends) @ often, shaped]) / counts[:, None].clip(1)
    vectors = unit(anywhere @ (often[:, None] * words.vectors))
    return TokenVectors(words, vectors, counts, traits, first, where(starts & ends))


@torch.no_grad()
def set_static_rows(lexicon: Lexicon, words: WordVectors) -> None:
    """Each row becomes its token's place in a word, then the leading dimensions of its vector."""
    tokens, width = token_vectors(words, lexicon, unknown=True), lexicon.rows.shape[1]
    places = PLACE_WEIGHT * (1 - tokens.traits[:, :2])
    rows = np.column_stack([places, unit(tokens.vectors[:, : width - 2])])
    known = torch.from_numpy(tokens.counts > 0)
    lexicon.draw_rows()
    lexicon.rows[known, : rows.shape[1]] = torch.from_numpy(rows).float()[known]
