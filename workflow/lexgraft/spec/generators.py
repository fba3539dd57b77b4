"""What follows from a generator's settings."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lexgraft.config.generators import Distributed, Generated, Grammar

MIXED_OPEN_PROBABILITY = 0.49


def split_sizes(settings: Generated) -> dict[str, int]:
    return {
        "dev": settings.dev_sentences,
        "test": settings.test_sentences,
        "train": settings.sentences,
    }


def token_distribution(settings: Distributed) -> str:
    """A generator without pairs is named after its distribution."""
    given = vars(settings)
    return given.get("distribution") or given["generator"]


def meanings_of(grammar: Grammar) -> tuple[int, int, int, float]:
    """All that two languages must have in common to be translations of each other."""
    return grammar.family, grammar.vocab_size, grammar.topics, grammar.ambiguous
