"""What sister languages share: word classes, topics, and sentences before order and spelling."""

import hashlib
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lexgraft.config.generators import Grammar
from lexgraft.data.generators.chunks import stream
from lexgraft.data.generators.distributions import Weighted, zipf_weights
from lexgraft.data.generators.syntax import AGREES_WITH, COLUMN, HEADS, SLOTS
from lexgraft.spec.generators import meanings_of

CLOSED_CLASSES = {"DET": 4, "PRON": 3, "ADP": 8, "AUX": 4, "SCONJ": 3, "CCONJ": 2}
"""Words in each class."""
OPEN_CLASSES = {"NOUN": 0.42, "VERB": 0.3, "ADJ": 0.2, "ADV": 0.08}
"""Each class's share of the remaining forms."""
INFLECTED = {"DET", "PRON", "NOUN", "VERB", "ADJ"}
ON_TOPIC = 0.8


class LanguageFamily:
    """A word is a meaning in one class. A form is `2 * stem + plural`; homonyms share a stem."""

    def __init__(self, settings: Grammar) -> None:
        self.key = number_for(meanings_of(settings))
        self.topics = settings.topics
        self.words: dict[str, np.ndarray] = {}
        """By class: a row of words per topic, or one row for a closed class, commonest first."""
        total = 0
        for tag, shape in _class_shapes(settings).items():
            self.words[tag] = total + np.arange(math.prod(shape)).reshape(shape)
            total += self.words[tag].size
        self.ranks = {tag: Weighted(zipf_weights(len(w[0]))) for tag, w in self.words.items()}
        self.stems = np.arange(total)
        verbs, nouns = self.words["VERB"].T.ravel(), self.words["NOUN"].T.ravel()
        homonyms = np.argsort(evenly_spread(len(verbs)))
        homonyms = homonyms[: math.ceil(settings.ambiguous * len(verbs))]
        self.stems[verbs[homonyms]] = nouns[homonyms]
        plurals = [2 * self.stems[self.words[tag]].ravel() + 1 for tag in INFLECTED]
        self.forms = np.unique(np.concatenate([2 * self.stems, *plurals]))
        rng = stream("language", self.key)
        topic_of = np.zeros(total, int)
        for words in self.words.values():
            topic_of[words] = np.arange(len(words))[:, None]
        self.partners = {tag: self.draw_words(rng, tag, topic_of) for tag in OPEN_CLASSES}
        """By class: the dependent that each word favours."""

    def draw_words(self, rng: np.random.Generator, tag: str, topic: np.ndarray) -> np.ndarray:
        """One word of the class for each given topic."""
        words = self.words[tag]
        rank = self.ranks[tag].draw(rng, len(topic))
        if tag in CLOSED_CLASSES:
            return words[0, rank]
        strays = (rng.random(len(topic)) >= ON_TOPIC) * rng.integers(1, self.topics, len(topic))
        return words[(topic + strays) % self.topics, rank]


def evenly_spread(size: int) -> np.ndarray:
    """Numbers from 0 to 1, of which any stretch has close to a share x below x."""
    golden_ratio = (1 + math.sqrt(5)) / 2
    return (0.5 + golden_ratio * np.arange(size)) % 1


def number_for(values: tuple) -> int:
    """A random seed that stands for some settings."""
    return int.from_bytes(hashlib.sha256(repr(values).encode()).digest()[:8])


def _class_shapes(settings: Grammar) -> dict[str, tuple[int, int]]:
    def forms(tag: str) -> int:
        return 2 if tag in INFLECTED else 1

    left = settings.vocab_size - sum(size * forms(tag) for tag, size in CLOSED_CLASSES.items())
    # A verb that is spelt like a noun takes no forms of its own.
    per_topic = left / (1 - OPEN_CLASSES["VERB"] * settings.ambiguous) / settings.topics
    return {tag: (1, size) for tag, size in CLOSED_CLASSES.items()} | {
        tag: (settings.topics, int(per_topic * share / forms(tag)))
        for tag, share in OPEN_CLASSES.items()
    }


SHORTEST, LONGEST = 6, 20
PARTNER_CHANCE = 0.25
_CANDIDATES_AT_ONCE = 4096


class Meanings(NamedTuple):
    """A row per sentence. All but `topic` have a column per slot."""

    topic: np.ndarray
    filled: np.ndarray
    pronoun: np.ndarray
    forms: np.ndarray


def draw_meanings(
    family: LanguageFamily, rng: np.random.Generator, sentences: int
) -> Iterator[Meanings]:
    """Always drawn in whole batches, so that asking for more sentences keeps the first ones."""
    while sentences > 0:
        batch = _draw_batch(family, rng)
        yield Meanings(*(values[:sentences] for values in batch))
        sentences -= len(batch.topic)


def _draw_batch(family: LanguageFamily, rng: np.random.Generator) -> Meanings:
    filled, pronoun = _draw_trees(rng)
    topic = rng.integers(family.topics, size=len(filled))
    words = np.zeros(filled.shape, int)
    for column, (slot, head) in enumerate(HEADS.items()):
        rows = np.flatnonzero(filled[:, column])
        words[rows, column] = family.draw_words(rng, slot.tag, topic[rows])
        if head and slot.tag in OPEN_CLASSES:
            rows = rows[rng.random(len(rows)) < PARTNER_CHANCE]
            words[rows, column] = family.partners[slot.tag][words[rows, COLUMN[head]]]
        if slot.pronoun_chance:
            rows = np.flatnonzero(pronoun[:, column])
            words[rows, column] = family.draw_words(rng, "PRON", topic[rows])
    plural = rng.integers(2, size=filled.shape, dtype=bool) & [s.tag == "NOUN" for s in SLOTS]
    plural = plural[:, [COLUMN[AGREES_WITH.get(slot, slot)] for slot in SLOTS]]
    return Meanings(topic, filled, pronoun, 2 * family.stems[words] + plural)


def _draw_trees(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    chances = rng.random((len(SLOTS), _CANDIDATES_AT_ONCE), np.float32)
    filled, pronoun = np.zeros((2, *chances.shape), bool)
    for column, (slot, head) in enumerate(HEADS.items()):
        allowed = filled[COLUMN[head]] & ~pronoun[COLUMN[head]] if head else True
        filled[column] = allowed & (chances[column] < slot.chance)
        pronoun[column] = allowed & (chances[column] < slot.chance * slot.pronoun_chance)
    lengths = filled.sum(axis=0)
    kept = (lengths >= SHORTEST) & (lengths <= LONGEST)
    return filled.T[kept], pronoun.T[kept]
