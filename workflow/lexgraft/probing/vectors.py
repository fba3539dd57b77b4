"""Features from static vectors, which see no context."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import read_lines
from lexgraft.errors import UserError


def read_vectors(file: DataFile, wanted: Collection[str]) -> dict[str, np.ndarray]:
    """The wanted words' vectors in a GloVe file, or a word2vec text file with its header."""
    vectors: dict[str, np.ndarray] = {}
    width = 0
    for number, line in read_lines(file):
        if not line.strip():
            continue
        if not width:
            first = line.split()
            is_header = len(first) == 2 and all(map(str.isdecimal, first))
            width = int(first[1]) if is_header else len(first) - 1
            if is_header:
                continue
        # A word may hold spaces, as ". . ." does in GloVe, so the line is split from its end.
        word, *numbers = line.rsplit(None, width)
        if word in wanted and word not in vectors:
            vectors[word] = _vector(numbers, width, f"{file.path}:{number}")
    if not vectors:
        raise UserError(f"{file.path}: no line is a word of the task, followed by its vector")
    return vectors


def _vector(numbers: list[str], width: int, place: str) -> np.ndarray:
    try:
        vector = np.array(numbers, np.float32)
    except ValueError:
        vector = np.array([np.nan])
    if not width or len(vector) != width or not np.isfinite(vector).all():
        raise UserError(f"{place}: expected a word and {width or 'some'} numbers")
    return vector


def lookup_features(words: Sequence[str], vectors: Mapping[str, np.ndarray]) -> tuple[Tensor, int]:
    """[1, words, width], and how many words have no vector even in lower case. They get zeros."""
    rows = {word: row for row, word in enumerate(vectors, 1)}
    table = torch.from_numpy(np.stack(list(vectors.values()))).float()
    table = torch.cat([torch.zeros_like(table[:1]), table])
    found = torch.tensor([rows.get(word) or rows.get(word.lower(), 0) for word in words])
    return table[found][None], int((found == 0).sum())
