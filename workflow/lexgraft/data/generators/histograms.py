"""Sentence lengths and pair distances, as counts indexed by the length."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from lexgraft.config.files import DataFile
from lexgraft.config.generators import Artificial, LengthRange
from lexgraft.config.jobs import Role
from lexgraft.data.generators.chunks import stream
from lexgraft.data.generators.structures import dyck
from lexgraft.data.readers.conllu import read_conllu
from lexgraft.errors import UserError

# Ri and Tsuruoka's sample of 10,000 sentences of English Wikipedia, with 6 to 60 words.
# fmt: off
WIKIPEDIA = np.array([
    0, 0, 0, 0, 0, 0,
    303, 303, 342, 308, 275, 310, 337, 356, 340, 309,
    321, 358, 319, 331, 343, 310, 310, 350, 284, 284,
    307, 252, 246, 255, 209, 207, 177, 168, 165, 128,
    149, 133, 109, 123, 102, 99, 81, 81, 73, 60,
    61, 44, 43, 43, 52, 39, 26, 30, 29, 24,
    34, 18, 8, 17, 15,
])
# fmt: on


def sentence_lengths(settings: Artificial, inputs: dict[Role, Path]) -> np.ndarray:
    match settings.lengths:
        case int(length):
            return np.bincount([length])
        case LengthRange(min=shortest, max=longest):
            return np.bincount(np.arange(shortest, longest + 1))
        case str():
            batches = pq.ParquetFile(inputs["lengths"] / "train.parquet").iter_batches(4096)
            lengths = np.concatenate([np.diff(batch["ids"].offsets) for batch in batches])
            return np.bincount(lengths[lengths > 0])
    return WIKIPEDIA


def treebank_distances(files: list[DataFile]) -> np.ndarray:
    distances = [
        abs(head - position)
        for file in files
        for sentence in read_conllu(file)
        for position, head in enumerate(sentence.heads, 1)
        if head and head != position
    ]
    if not distances:
        names = ", ".join(str(file.path) for file in files)
        raise UserError(f"{names}: `treebank` needs dependency arcs, and the HEAD column has none")
    return np.bincount(distances)


def nested_distances(open_probability: float) -> np.ndarray:
    """Measured on lines of 512 tokens, as Papadimitriou and Jurafsky (2023) have them."""
    heads = dyck(stream("language"), np.full(512, 512), open_probability, None)
    distances = np.arange(len(heads)) - heads
    return np.bincount(distances[distances > 0])
