"""Finds the L1 words that an L2 word is spelt like."""

import re

import numpy as np
from anyascii import anyascii
from scipy import sparse
from tokenizers import AddedToken, Tokenizer

from lexgraft.alignment.translations import Translations
from lexgraft.alignment.words import is_unspaced
from lexgraft.data.static_vectors import feature_rows, unit_rows
from lexgraft.initialisers.extended_vocabulary import as_token
from lexgraft.initialisers.l1_words import L1Words
from lexgraft.initialisers.mixtures import Mixture, extended, one_hot, scaled, shares
from lexgraft.models.vocabulary import Vocabulary

LEAST_SIMILARITY = 0.65
CLEAR_LETTERS, CLEAR_LINKS = 7, 0.4
WORDS_AT_ONCE = 4000
DOUBLED = re.compile(r"(.)\1+")
SAME_SOUND = str.maketrans("cyz", "kis")


def cognates(
    words: list[str], is_wanted: np.ndarray, l1: L1Words, fewest_letters: int = 5
) -> sparse.csr_array:
    """[word, L1 word]. A row sums to 1 for the same spelling, and to less for a looser one."""
    found = sparse.csr_array((len(words), len(l1.words)), dtype=np.float32)
    wanted = [
        i for i in np.flatnonzero(is_wanted).tolist() if _is_comparable(words[i], fewest_letters)
    ]
    for has_capital in (False, True):
        ours = [i for i in wanted if words[i][0].isupper() == has_capital]
        theirs = [w for w in l1.whole if len(w) >= fewest_letters - 1]
        theirs = [w for w in theirs if w[0].isupper() == has_capital]
        if ours and theirs:
            similar = _similar([words[i] for i in ours], theirs)
            columns = one_hot([l1.index[word] for word in theirs], len(l1.words))
            found += one_hot(ours, len(words)).T @ similar @ columns
    return scaled(shares(found.power(4)), found.max(1).toarray())


def with_cognates(table: Translations, l1: L1Words, room: int) -> tuple[Vocabulary, Mixture]:
    """For raw text alone: the encoder's own tokenizer, with the clearest cognates added whole.

    An encoder may know some of the language already, but only as its own tokenizer cuts it. Looser
    cognates, or any other way to cut words, cost it more than they give.
    """
    extension, original = l1.extension, l1.extension.original
    taken = original.tokenizer.get_vocab()
    words = [table.l2[row] for row in np.argsort(-table.counts, kind="stable")]
    is_new = [w.islower() and w not in taken and as_token(w) not in extension.pieces for w in words]
    links = cognates(words, np.array(is_new, bool), l1, CLEAR_LETTERS)
    rows = np.flatnonzero(links.sum(1) > CLEAR_LINKS)[:room]
    tokenizer = Tokenizer.from_str(original.tokenizer.to_str())
    tokenizer.add_tokens([AddedToken(words[row], single_word=True, lstrip=True) for row in rows])
    ids = np.array([tokenizer.token_to_id(words[row]) for row in rows], int)
    vocabulary = Vocabulary(tokenizer, original.special_ids)
    return vocabulary, extended(shares(links[rows]) @ l1.rows, ids, vocabulary.size)


def _is_comparable(word: str, fewest_letters: int) -> bool:
    return len(word) >= fewest_letters and word.isalpha() and not is_unspaced(word)


def _similar(ours: list[str], theirs: list[str]) -> sparse.csr_array:
    """How far the cosine of two words' letter trigrams is above the least that counts."""
    features = unit_rows(feature_rows(map(_trigrams, [*ours, *theirs]))).astype(np.float32)
    ours_by_row, theirs_by_column = features[: len(ours)], features[len(ours) :].T.tocsr()
    blocks = []
    for at in range(0, len(ours), WORDS_AT_ONCE):
        block = ours_by_row[at : at + WORDS_AT_ONCE] @ theirs_by_column
        block.data = ((block.data - LEAST_SIMILARITY) / (1 - LEAST_SIMILARITY)).clip(0)
        block.eliminate_zeros()
        blocks.append(block.copy())
    return sparse.vstack(blocks, format="csr")


def _trigrams(word: str) -> list[str]:
    """Languages change a borrowed word's ending, so its beginning counts for more."""
    sound = anyascii(word).lower().replace("ph", "f").translate(SAME_SOUND)
    sound = "<" + DOUBLED.sub(r"\1", sound)
    return [*(sound[at : at + 3] for at in range(len(sound) - 2)), sound[:4] + "*", sound[:5] + "*"]
