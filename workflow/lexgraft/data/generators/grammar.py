"""A sister language: its family's meanings, in its own word order and spelling."""

from collections.abc import Iterator

import numpy as np

from lexgraft.config.generators import Grammar
from lexgraft.data.generators.chunks import Chunk, stream
from lexgraft.data.generators.family import Family, number_for
from lexgraft.data.generators.meanings import Meanings, draw_meanings
from lexgraft.data.generators.spelling import spell
from lexgraft.data.generators.syntax import COLUMN, word_order
from lexgraft.spec.generators import meanings_of


class GrammarLanguage:
    def __init__(self, settings: Grammar) -> None:
        self.settings = settings
        self.family = Family(settings)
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
    family = Family(source)
    spellings = (spell(family, sister.seed, sister.shared) for sister in (source, target))
    return dict(zip(*spellings, strict=True))
