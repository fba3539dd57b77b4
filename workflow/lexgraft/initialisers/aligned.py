"""The `aligned` start: neighbours, spelling, a word list and the deciphered key, in layers."""

import numpy as np
from scipy import sparse

from lexgraft.initialisers.mixtures import Mixture, laid_over, shares
from lexgraft.initialisers.neighbours import nearest
from lexgraft.initialisers.similarity import trust_in_spelling
from lexgraft.initialisers.spelling import spellings
from lexgraft.initialisers.token_vectors import TokenVectors
from lexgraft.models.vocabulary import Vocabulary

# The share of a row that each source of evidence gets, where there are others beneath it.
WORD_TRUST, PIECE_TRUST, LIST_TRUST, KEY_TRUST = 0.7, 0.3, 0.5, 0.7
SMALLEST_SHARE = 0.02


def aligned(
    vocabulary: Vocabulary,
    new: TokenVectors,
    old: TokenVectors,
    key: np.ndarray,
    copied: Mixture,
    listed: Mixture | None,
) -> Mixture:
    spelling = _trust_in_copies(vocabulary, len(new.counts))
    rows = laid_over(copied, nearest(new, old, like_for_like=True), spelling)
    # Marks and numbers that both vocabularies have need no translating.
    unsettled = ~((spelling == 1) & (copied.sum(1) > 0))
    if listed is not None:
        rows = laid_over(listed, rows, LIST_TRUST * unsettled)
    own = new.words.own_groups
    uses = new.whole[:, :own] @ sparse.diags_array(new.words.counts[:own].astype(np.float32))
    coverage = uses.sum(1) / new.counts.clip(1)
    deciphered = shares(uses @ _by_word(key[:own], old))
    return laid_over(deciphered, rows, KEY_TRUST * coverage * unsettled)


def _trust_in_copies(vocabulary: Vocabulary, size: int) -> np.ndarray:
    trust = np.zeros(size)
    for token, (text, starts_word) in spellings(vocabulary).items():
        of_letters = (WORD_TRUST if starts_word else PIECE_TRUST) * trust_in_spelling(text)
        trust[token] = of_letters if any(map(str.isalpha, text)) else 1
    return trust


def _by_word(key: np.ndarray, old: TokenVectors) -> Mixture:
    """The old tokens that each row of the key stands for. Squaring drops its long tail."""
    groups, counts = old.words.groups, old.words.counts.astype(np.float32)
    places, shape = (groups, np.arange(len(groups))), (key.shape[1], len(groups))
    members = sparse.csr_array((counts, places), shape=shape)
    by_group = laid_over(shares(members @ old.whole.T), shares(members @ old.first.T))
    sharp = (key / key.max(1, keepdims=True).clip(1e-30)) ** 2
    return shares(sparse.csr_array(sharp * (sharp > SMALLEST_SHARE)) @ by_group)
