"""Several sentences in each row, so that nearly every batch has the same shape.

A CPU's library compiles some 35 kernels for each new shape, and a compiled step fits only one.
"""

from dataclasses import dataclass, replace

import numpy as np

from lexgraft.data.offsets import positions_in, starts_of
from lexgraft.training.batching import IGNORE, Batch, Examples

ROW_LENGTHS = (32, 64, 128, 256, 512)
SAMPLE = 2000
# A row length must hold this share of the tokens, and fill this share of `batch_tokens`.
LEAST_HELD, LEAST_FILLED = 0.95, 0.92


@dataclass
class PackedExamples(Examples):
    """Each example is a row of sentences, whose `position_ids` each start from 0.

    Padding is a run of sentences of one token, so no mask is needed.
    """

    @property
    def tokens(self) -> int:
        return int(self.by_example["real"].sum())

    def batch(self, index: np.ndarray) -> Batch:
        batch = super().batch(index)
        return replace(batch, mask=None, tokens=int(batch.columns.pop("real").sum()))


def row_length(lengths: np.ndarray, batch_tokens: int) -> int | None:
    """The shortest that wastes little, since attention costs more in longer rows."""
    sample = np.resize(lengths[:: max(1, len(lengths) // SAMPLE)], SAMPLE)
    for length in ROW_LENGTHS:
        held = sample[sample <= length]
        if held.sum() > LEAST_HELD * sample.sum():
            in_a_row = held.sum() / (_places(held, length)[0].max() + 1)
            if in_a_row * (batch_tokens // length) >= LEAST_FILLED * batch_tokens:
                return length
    return None


def packed(examples: Examples, length: int, rng: np.random.Generator) -> PackedExamples:
    """A sentence that is longer than `length` gets a longer row to itself."""
    order = rng.permutation(len(examples.lengths))
    rows, offsets = np.empty((2, len(order)), np.int64)
    rows[order], offsets[order] = _places(examples.lengths[order], length)
    real = np.bincount(rows, examples.lengths).astype(np.int64)
    lengths = np.maximum(real, length)
    position_ids = positions_in(examples.lengths)
    places = np.repeat(starts_of(lengths)[rows] + offsets, examples.lengths) + position_ids
    columns = {}
    for name, values in (examples.by_token | {"position_ids": position_ids}).items():
        columns[name] = np.full(lengths.sum(), IGNORE if name == "targets" else 0, np.int32)
        columns[name][places] = values
    return PackedExamples(lengths, columns, {"real": real})


def _places(lengths: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's row and offset: from the longest down, into the row where it fits best."""
    order = np.argsort(-lengths, kind="stable")
    rows_by_room: list[list[int]] = [[] for _ in range(length + 1)]
    rooms = 0  # Bit n is set while some row has room for exactly n tokens.
    rows, offsets, count = [], [], 0
    for size in np.minimum(lengths[order], length).tolist():
        if enough := rooms >> size:
            room = size + (enough & -enough).bit_length() - 1
            row = rows_by_room[room].pop()
            if not rows_by_room[room]:
                rooms ^= 1 << room
        else:
            room, row, count = length, count, count + 1
        rows.append(row)
        offsets.append(length - room)
        rows_by_room[room - size].append(row)
        rooms |= 1 << (room - size)
    back = np.argsort(order)
    return np.array(rows, np.int64)[back], np.array(offsets, np.int64)[back]
