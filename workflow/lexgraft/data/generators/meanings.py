"""Sentences before they have a word order or spellings: the same in all sister languages."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lexgraft.data.generators.family import OPEN_CLASSES, Family
from lexgraft.data.generators.syntax import AGREES_WITH, COLUMN, HEADS, SLOTS

SHORTEST, LONGEST = 6, 20
PARTNER_CHANCE = 0.25
_CANDIDATES_AT_ONCE = 4096


class Meanings(NamedTuple):
    """A row per sentence. All but `topic` have a column per slot."""

    topic: np.ndarray
    filled: np.ndarray
    pronoun: np.ndarray
    forms: np.ndarray


def draw_meanings(family: Family, rng: np.random.Generator, sentences: int) -> Iterator[Meanings]:
    """Always drawn in whole batches, so that asking for more sentences keeps the first ones."""
    while sentences > 0:
        batch = _draw_batch(family, rng)
        yield Meanings(*(values[:sentences] for values in batch))
        sentences -= len(batch.topic)


def _draw_batch(family: Family, rng: np.random.Generator) -> Meanings:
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
