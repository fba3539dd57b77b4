"""How one sister spells its family's forms."""

import numpy as np

from lexgraft.data.generators.chunks import stream
from lexgraft.data.generators.family import Family, evenly_spread
from lexgraft.data.generators.meanings import draw_meanings

# Words start with clusters that are rare in natural languages, so that few could match a real one.
_ONSETS = ["dz", "gv", "kv", "tl", "vl", "zb", "zg", "zl", "zv", "gz", "bv", "tv", "dl", "zd"]
_FIRST_SYLLABLES = [onset + vowel for onset in _ONSETS for vowel in "aeiou"]
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_PLURAL_SUFFIXES = "klmnrst"
_BASE = len(_SYLLABLES)


def spell(family: Family, seed: int, shared: float) -> list[str]:
    """The spelling of each of `family.forms`."""
    stems = _stems_by_frequency(family)
    own, common = _spell_stems(family, seed + 1), _spell_stems(family, 0)
    for stem in stems[evenly_spread(len(stems)) < shared]:
        own[stem] = common[stem]
    suffixes = "", _PLURAL_SUFFIXES[family.key % len(_PLURAL_SUFFIXES)]
    return [own[form // 2] + suffixes[form % 2] for form in family.forms.tolist()]


def _stems_by_frequency(family: Family) -> np.ndarray:
    counts = np.zeros(len(family.stems), int)
    for sample in draw_meanings(family, stream("language", family.key, 1), 6000):
        counts += np.bincount(sample.forms[sample.filled] // 2, minlength=len(counts))
    stems = np.unique(family.stems)
    return stems[np.argsort(-counts[stems], kind="stable")]


def _spell_stems(family: Family, owner: int) -> list[str]:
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
