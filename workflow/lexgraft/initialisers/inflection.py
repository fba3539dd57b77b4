"""Stems and endings, found in the word list itself, so that unseen forms get a meaning."""

from collections import Counter, defaultdict

import numpy as np
from scipy import sparse

from lexgraft.alignment.words import is_unspaced, numbered
from lexgraft.initialisers.mixtures import scaled, shares
from lexgraft.initialisers.word_evidence import Evidence

SHORTEST_STEM = 4
LONGEST_ENDING = 4
ENDINGS = 300
# A word with fewer links than `RARE_LINKS` gets up to `FAMILY_LINKS` from its stems' other forms.
RARE_LINKS, FAMILY_LINKS = 5.0, 2.0
STEM_USE = 0.3


def with_stems(found: Evidence) -> tuple[Evidence, list[str]]:
    """The same words, then those of their stems that are no words. Also the common endings."""
    stems, forms, endings = _stems(found.words)
    evidence = found.links.sum(1)
    meanings = scaled(shares(found.links), np.sqrt(evidence.clip(max=10)))
    by_stem = forms @ meanings

    # A word of several Han characters need not mean what they do.
    is_inflected = np.array([len(word) == 1 or not is_unspaced(word) for word in found.words], bool)
    rare = scaled(forms.T.tocsr(), (evidence < RARE_LINKS) & is_inflected)
    rare.eliminate_zeros()
    relatives = (rare @ by_stem - scaled(meanings, rare.power(2).sum(1))).tocsr()
    relatives.data[relatives.data < 1e-4] = 0
    links = found.links + scaled(shares(relatives), FAMILY_LINKS * relatives.sum(1).clip(max=1))

    words = set(found.words)
    new = np.flatnonzero([stem not in words for stem in stems])
    extended = Evidence(
        found.words + [stems[i] for i in new],
        sparse.vstack([links, by_stem[new]], format="csr"),
        np.append(found.counts, np.zeros(len(new))),
        np.append(found.uses, STEM_USE * (forms @ found.uses.clip(max=2))[new]),
        np.append(found.is_stem, np.ones(len(new), bool)),
    )
    return extended, endings


def _stems(words: list[str]) -> tuple[list[str], sparse.csr_array, list[str]]:
    """Stems; [stem, word], which weighs a word by how much of it is the stem; and endings."""
    cuts = [
        (i, word[:at], word[at:])
        for i, word in enumerate(words)
        if word.isalpha() and not is_unspaced(word)
        for at in range(max(SHORTEST_STEM, len(word) - LONGEST_ENDING), len(word) + 1)
    ]
    # An ending begins where the words of one stem part ways (Harris 1955).
    successors = defaultdict(set)
    for _, stem, ending in cuts:
        successors[stem].add(ending[:1])
    productive = Counter(ending for _, stem, ending in cuts if ending and len(successors[stem]) > 1)
    endings = dict(productive.most_common(ENDINGS))
    members = [(i, stem) for i, stem, ending in cuts if not ending or ending in endings]
    members += [(i, letter) for i, word in enumerate(words) if is_unspaced(word) for letter in word]
    stems, numbers = numbered(stem for _, stem in members)
    weights = np.array([len(stem) / len(words[i]) for i, stem in members], np.float32) ** 2
    places = numbers, np.array([i for i, _ in members], np.int32)
    return stems, sparse.csr_array((weights, places), shape=(len(stems), len(words))), [*endings]
