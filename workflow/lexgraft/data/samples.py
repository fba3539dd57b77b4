"""A sample of a corpus's training split, as numbers, small enough to count in memory."""

import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lexgraft.data.sentences import CHUNK_ROWS, read_sentences
from lexgraft.data.tokenizers import PLAIN_WORDS, word_splitter

MOST_TOKENS = 8_000_000
MOST_BYTES = 32_000_000
BREAK = -1
"""Stands after each example."""

_SPLITTER = word_splitter(PLAIN_WORDS)


def sample_ids(corpus: Path, most_tokens: int = MOST_TOKENS) -> np.ndarray:
    """From a corpus of token ids."""
    with pq.ParquetFile(corpus / "train.parquet", pre_buffer=False) as table:
        chunks = (batch["ids"] for batch in table.iter_batches(CHUNK_ROWS, columns=["ids"]))
        kept = _spread(chunks, lambda chunk: len(chunk.flatten()), most_tokens)
    rows = pa.concat_arrays(kept)
    return _with_breaks(rows.flatten().to_numpy(), rows.offsets.to_numpy()[1:])


def sample_words(corpus: Path, most_bytes: int = MOST_BYTES) -> tuple[list[str], np.ndarray]:
    """From a corpus of text: its distinct words, and the text as their numbers.

    Runs between spaces repeat, so each is split only once.
    """
    chunks = (pa.array(chunk, pa.string()) for chunk in read_sentences(corpus, "train"))
    kept = _spread(chunks, lambda chunk: chunk.nbytes, most_bytes)
    rows = pc.utf8_split_whitespace(pa.concat_arrays(kept))
    runs = rows.flatten().dictionary_encode()
    parts = pa.array(map(split_words, runs.dictionary.to_pylist()), pa.list_(pa.string()))
    words = parts.flatten().dictionary_encode()
    ids = pa.ListArray.from_arrays(parts.offsets, words.indices).take(runs.indices)
    ends = ids.offsets.to_numpy()[rows.offsets.to_numpy()[1:]]
    return words.dictionary.to_pylist(), _with_breaks(ids.flatten().to_numpy(), ends)


def split_words(text: str) -> list[str]:
    """As new tokenizers do: punctuation and each character of an unspaced script stand alone."""
    return [word for word, _ in _SPLITTER.pre_tokenize_str(unicodedata.normalize("NFC", text))]


def _spread[Chunk](chunks: Iterable[Chunk], size: Callable[[Chunk], int], most: int) -> list[Chunk]:
    """Evenly spaced chunks: whenever they pass `most` in size, every other one is let go."""
    kept: list[Chunk] = []
    stride = 1
    for index, chunk in enumerate(chunks):
        if index % stride == 0:
            kept.append(chunk)
            if len(kept) > 1 and sum(map(size, kept)) > most:
                kept, stride = kept[::2], 2 * stride
    return kept


def _with_breaks(ids: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.insert(ids, ends, BREAK)
