"""Joins what alignment, a word list and spelling say of each word of the new tokenizer."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lexgraft.alignment.translations import Translations
from lexgraft.alignment.words import capitalised, lower_case, numbered
from lexgraft.errors import UserError
from lexgraft.initialisers.cognates import cognates
from lexgraft.initialisers.l1_words import L1Words
from lexgraft.initialisers.mixtures import one_hot, scaled, shares

# Each kind of evidence is weighed in links: one is what one aligned occurrence gives.
LIST_LINKS = 1.5
COGNATE_LINKS = 1.0
OTHER_CASE_LINKS = 2.0
WELL_KNOWN_LINKS = 3.0
# How often a word is expected with a capital, beside once without.
CAPITAL_USE = 0.15
LIST_PRIOR = 0.5
# Of a lower-case word's links, the share that goes to the lower case of its translations. Many
# languages write `Spanish` and `Monday` without a capital, and do not count them as names.
LOWER_CASE_SHARE = 0.6
SWAPPED_MARGIN = 0.2


@dataclass(frozen=True)
class Evidence:
    words: list[str]
    links: sparse.csr_array
    """[word, L1 word]"""
    counts: np.ndarray
    """In running text."""
    uses: np.ndarray
    """How often a word is expected, for choosing which words get a token."""
    is_stem: np.ndarray

    def kept(self, rows: np.ndarray) -> Evidence:
        words = [self.words[row] for row in rows]
        return Evidence(
            words, self.links[rows], self.counts[rows], self.uses[rows], self.is_stem[rows]
        )


def word_evidence(table: Translations, l1: L1Words) -> Evidence:
    _refuse_swapped_sides(table, l1)
    aligned, listed = table.aligned.copy(), table.listed.copy()
    for matrix in (aligned, listed):
        matrix.resize(len(table.l2), len(l1.words))
    # A list does not say which translation is the usual one, so the commoner words count more.
    likely = shares(listed @ sparse.diags_array(l1.frequency**LIST_PRIOR))
    in_list = listed.sum(1).clip(max=1)
    links = aligned + scaled(likely, LIST_LINKS * in_list)
    # A word that translates a common word is common itself.
    uses = table.counts + in_list * (0.2 + 2000 * (likely @ l1.frequency)).clip(max=2)

    words, numbers = numbered(l1.extension.normalised(table.l2))
    merge = one_hot(numbers, len(words)).T.tocsr()
    links = merge @ links
    links += COGNATE_LINKS * cognates(words, links.sum(1) < WELL_KNOWN_LINKS, l1)
    found = Evidence(words, links, merge @ table.counts, merge @ uses, np.zeros(len(words), bool))
    return found.kept(np.flatnonzero([bool(word) for word in words]))


def _refuse_swapped_sides(table: Translations, l1: L1Words) -> None:
    """An encoder has far more of its own language's words whole than of another's."""
    whole = set(map(lower_case, l1.whole))
    known = [
        np.array([lower_case(w) in whole for w in side], bool) for side in (table.l1, table.l2)
    ]
    for name, links in {"parallel": table.aligned, "dictionary": table.listed}.items():
        first, second = (links.sum(axis) @ known[axis] / max(links.sum(), 1) for axis in (0, 1))
        if second > first + SWAPPED_MARGIN:
            raise UserError(
                f"The two sides of `{name}` seem to be swapped: the model knows {second:.0%} of "
                f"the words of the second, and {first:.0%} of the first. The model's own language "
                "comes first."
            )


def in_both_cases(found: Evidence, l1: L1Words) -> Evidence:
    """A word with a capital borrows the translations of the word without, and the reverse.

    A stem does not, or it would be read into every unknown name that begins like it.
    """
    given = found.words
    words, numbers = numbered([*given, *map(capitalised, given), *map(lower_case, given)])
    same, up, down = (one_hot(part, len(words)).T.tocsr() for part in numbers.reshape(3, -1))
    up, down = (change - change.multiply(same) for change in (up, down))
    up, down = (change @ sparse.diags_array(np.float32(~found.is_stem)) for change in (up, down))
    borrowed = up @ found.links @ l1.to_capital + down @ found.links @ l1.to_lower
    borrowed = scaled(shares(borrowed), borrowed.sum(1).clip(max=OTHER_CASE_LINKS))
    uses = same @ found.uses + CAPITAL_USE * ((up + down / 3) @ found.uses)
    lowered = LOWER_CASE_SHARE * np.array([word.islower() for word in given])
    own = scaled(found.links, 1 - lowered) + scaled(found.links, lowered) @ l1.to_lower
    is_stem = (same @ found.is_stem > 0) & (borrowed.sum(1) == 0)
    return Evidence(words, (same @ own + borrowed).tocsr(), same @ found.counts, uses, is_stem)
