"""What all generators share: sentences in flat arrays, random streams and made-up spellings."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

STREAMS = {"language": 1, "train": 2, "dev": 3, "test": 4}


class Chunk(NamedTuple):
    lengths: np.ndarray
    tokens: np.ndarray
    """Indices into the language's words, one sentence after another."""


class GeneratedLanguage(Protocol):
    words: list[str]

    def chunks(self, split: str, sentences: int) -> Iterator[Chunk]: ...


def stream(purpose: str, *seeds: int) -> np.random.Generator:
    """Each purpose has its own stream, so the size of one split never changes another."""
    return np.random.default_rng([STREAMS[purpose], *seeds])


def as_lists(lengths: np.ndarray, values: np.ndarray | pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)), values)


def numbered_words(size: int, prefix: str = "qw") -> list[str]:
    """Spellings that match no word or number, and hold no punctuation for a tokenizer to split."""
    return [f"{prefix}{index}" for index in range(size)]
