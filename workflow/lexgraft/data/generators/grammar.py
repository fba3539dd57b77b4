"""A sister language: its family's meanings, in its own word order and spelling."""

from collections.abc import Iterator

import numpy as np

from lexgraft.config.generators import Grammar
from lexgraft.data.generators.chunks import Chunk, stream
from lexgraft.data.generators.family import (
    LanguageFamily,
    Meanings,
    draw_meanings,
    evenly_spread,
    number_for,
)
from lexgraft.data.generators.syntax import COLUMN, word_order
from lexgraft.spec.generators import meanings_of


class GrammarLanguage:
    def __init__(self, settings: Grammar) -> None:
        self.settings = settings
        self.family = LanguageFamily(settings)
        self.order = np.array([COLUMN[slot] for slot in word_order(settings)])
        spellings = spell(self.family, settings.seed, settings.shared)
        # In alphabetical order, so that an id does not give away its translation in a sister.
        self.words = sorted(spellings)
        self.word_of_form = np.zeros(self.family.forms[-1] + 1, np.int32)
        self.word_of_form[self.family.forms] = np.searchsorted(self.words, spellings)

    def chunks(self, split: str, sentences: int) -> Iterator[Chunk]:
        """Raw text. Any difference between two sisters gives them unrelated sentences."""
        own = self.settings
        sister = number_for((own.seed, own.shared, own.verb, own.adposition, own.adjective))
        for meanings in draw_meanings(
            self.family, stream(split, self.family.key, sister), sentences
        ):
            yield self.say(meanings)

    def say(self, meanings: Meanings) -> Chunk:
        forms = self.in_order(meanings, meanings.forms)
        return Chunk(meanings.filled.sum(axis=1), self.word_of_form[forms])

    def in_order(self, meanings: Meanings, by_slot: np.ndarray) -> np.ndarray:
        """The values of the filled slots, word by word and sentence by sentence."""
        by_slot = np.broadcast_to(by_slot, meanings.filled.shape)
        return by_slot[:, self.order][meanings.filled[:, self.order]]

    def positions(self, meanings: Meanings) -> np.ndarray:
        """Where each filled slot stands in its sentence, from 1."""
        return np.cumsum(meanings.filled[:, self.order], axis=1)[:, np.argsort(self.order)]


def dictionary(source: Grammar, target: Grammar) -> dict[str, str]:
    """Every word of `source`, with its translation in the sister language `target`."""
    if meanings_of(source) != meanings_of(target):
        raise ValueError("only sister languages have a dictionary")
    family = LanguageFamily(source)
    spellings = (spell(family, sister.seed, sister.shared) for sister in (source, target))
    return dict(zip(*spellings, strict=True))


# Words start with clusters that are rare in natural languages, so that few could match a real one.
_ONSETS = ["dz", "gv", "kv", "tl", "vl", "zb", "zg", "zl", "zv", "gz", "bv", "tv", "dl", "zd"]
_FIRST_SYLLABLES = [onset + vowel for onset in _ONSETS for vowel in "aeiou"]
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_PLURAL_SUFFIXES = "klmnrst"
_BASE = len(_SYLLABLES)


def spell(family: LanguageFamily, seed: int, shared: float) -> list[str]:
    """The spelling of each of `family.forms`."""
    stems = _stems_by_frequency(family)
    own, common = _spell_stems(family, seed + 1), _spell_stems(family, 0)
    for stem in stems[evenly_spread(len(stems)) < shared]:
        own[stem] = common[stem]
    suffixes = "", _PLURAL_SUFFIXES[family.key % len(_PLURAL_SUFFIXES)]
    return [own[form // 2] + suffixes[form % 2] for form in family.forms.tolist()]


def _stems_by_frequency(family: LanguageFamily) -> np.ndarray:
    counts = np.zeros(len(family.stems), int)
    for sample in draw_meanings(family, stream("language", family.key, 1), 6000):
        counts += np.bincount(sample.forms[sample.filled] // 2, minlength=len(counts))
    stems = np.unique(family.stems)
    return stems[np.argsort(-counts[stems], kind="stable")]


def _spell_stems(family: LanguageFamily, owner: int) -> list[str]:
    """A stem is a random body, then syllables that encode `owner`, so no two owners collide.

    The code is shifted by an amount that depends on the body, or all stems would end alike.
    """
    syllables = 2 if len(family.stems) <= _BASE**2 else 3
    shifts = stream("language", family.key, 2).integers(_BASE, size=_BASE**syllables)
    bodies = stream("language", family.key, 3, owner).permutation(len(shifts))[: len(family.stems)]
    code = _digits(owner)
    stems = []
    for body in bodies.tolist():
        first, *rest = _digits(body, syllables)
        rest += [(digit + shifts[body]) % _BASE for digit in code]
        stems.append(_FIRST_SYLLABLES[first] + "".join(_SYLLABLES[digit] for digit in rest))
    return stems


def _digits(number: int, least: int = 1) -> list[int]:
    digits: list[int] = []
    while number or len(digits) < least:
        number, digit = divmod(number, _BASE)
        digits.append(digit)
    return digits
