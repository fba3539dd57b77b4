"""Turns a corpus of token ids into examples for causal and masked language modelling."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.data.offsets import positions_in, starts_of
from lexgraft.errors import UserError
from lexgraft.models.model import Model
from lexgraft.training.batching import IGNORE, Batch, Examples

# With row groups of 32k tokens, this shuffles 4M tokens at a time and keeps memory flat.
GROUPS_IN_MEMORY = 128
SCORING_MASK_RATE = 0.15
TARGET_MULTIPLE = 16


@dataclass(frozen=True)
class Sentences:
    ids: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, table: pa.Table) -> Sentences:
        rows = table["ids"].combine_chunks()
        lengths = np.diff(rows.offsets.to_numpy()).astype(np.int64)
        return cls(rows.flatten().to_numpy(), lengths[lengths > 0])

    def sample(self, tokens: int) -> Sentences:
        """About this many tokens, from sentences spread evenly over the whole."""
        chosen = np.arange(len(self.lengths)) % max(1, len(self.ids) // tokens) == 0
        return Sentences(self.ids[np.repeat(chosen, self.lengths)], self.lengths[chosen])


def read_split(corpus: Path, split: str) -> Sentences:
    return Sentences.of(pq.ParquetFile(corpus / f"{split}.parquet").read())


def causal_examples(sentences: Sentences, model: Model) -> Examples:
    """Every token and every sentence end is a target once, however long the sentence."""
    special = model.vocabulary.special_ids
    ends = np.cumsum(sentences.lengths)
    columns = {
        "ids": np.insert(sentences.ids, ends - sentences.lengths, special["cls"]),
        "targets": np.insert(sentences.ids, ends, special["sep"]),
    }
    return Examples(_pieces(sentences.lengths + 1, model.max_length), columns)


def masked_examples(
    sentences: Sentences, model: Model, rate: float, rng: np.random.Generator, pairs: bool = False
) -> Examples:
    frame = _paired if pairs else _single
    examples, is_word = frame(sentences, model, rng)
    ids = examples.by_token["ids"]
    chance = rng.random(len(ids), np.float32) / rate
    chosen = is_word & (chance < 1)
    examples.by_token["targets"] = np.where(chosen, ids, IGNORE)
    # As in BERT, a tenth of the chosen tokens stay and a tenth become another token.
    swapped = chosen & (chance < 0.1)
    ids[swapped] = rng.integers(model.vocabulary.size, size=int(swapped.sum()))
    ids[chosen & (chance >= 0.2)] = model.vocabulary.special_ids["mask"]
    return examples


def scoring_examples(sentences: Sentences, model: Model) -> Examples:
    """The same masks for every encoder, seed and batch size."""
    if model.encoder.body.causal:
        return causal_examples(sentences, model)
    return masked_examples(sentences, model, SCORING_MASK_RATE, np.random.default_rng(0))


def training_batches(
    corpus: Path, model: Model, batch_tokens: int, mask_rate: float, seed: int
) -> Iterator[Batch]:
    """Shuffled passes over the corpus, without end."""
    rng = np.random.default_rng(seed)
    windows = _windows(corpus, model, mask_rate, rng)
    first = next(windows)
    packs = model.encoder.body.packs and model.encoder.next_sentence is None
    length = row_length(first.lengths, batch_tokens) if packs else None
    shape, slots = None, 0
    if length:
        shape = (batch_tokens // length, length)
        slots = shape[0] * length
        if not model.encoder.body.causal:
            expected = slots * np.mean(first.by_token["targets"] != IGNORE)
            enough = int(expected + expected**0.5)
            slots = min(slots, TARGET_MULTIPLE * (enough // TARGET_MULTIPLE + 1))
    # An iterator, unlike a list, lets go of the first window once it has been read.
    windows = chain(iter([first]), windows)
    del first
    for examples in windows:
        if length:
            examples = packed(examples, length, rng)
        for batch in examples.batches(batch_tokens, rng):
            if batch["ids"].shape == shape:
                yield replace(with_targets(batch, slots), slots=slots)
            elif model.encoder.body.causal or batch.count < 8 * TARGET_MULTIPLE:
                yield batch
            else:
                yield with_targets(batch, batch.count - batch.count % TARGET_MULTIPLE)


def _windows(
    corpus: Path, model: Model, mask_rate: float, rng: np.random.Generator
) -> Iterator[Examples]:
    file = pq.ParquetFile(corpus / "train.parquet")
    pairs = model.encoder.next_sentence is not None
    while True:
        groups = rng.permutation(file.num_row_groups)
        tokens = 0
        for window in np.array_split(groups, -(-len(groups) // GROUPS_IN_MEMORY) or 1):
            sentences = Sentences.of(file.read_row_groups(window.tolist(), use_threads=False))
            if model.encoder.body.causal:
                examples = causal_examples(sentences, model)
            else:
                examples = masked_examples(sentences, model, mask_rate, rng, pairs)
            if examples.tokens:
                tokens += examples.tokens
                yield examples
        if not tokens:
            raise UserError(f"{corpus}: the training text is too short to make one example.")


def with_targets(batch: Batch, most: int) -> Batch:
    """Without its last few targets: each new count makes the CPU's library compile kernels anew."""
    if batch.count <= most:
        return batch
    targets = batch["targets"].view(-1)
    targets[(targets != IGNORE).nonzero()[most:]] = IGNORE
    return replace(batch, count=most)


def _pieces(lengths: np.ndarray, limit: int) -> np.ndarray:
    """Cut each length into the fewest, most even pieces that keep to `limit`."""
    cuts = -(-lengths // limit)
    whole, parts = np.repeat(lengths, cuts), np.repeat(cuts, cuts)
    return whole // parts + (positions_in(cuts) < whole % parts)


def _framed(ids: np.ndarray, lengths: np.ndarray, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The ids with each run between [CLS] and [SEP], and which of them are words."""
    special = model.vocabulary.special_ids
    ends = np.cumsum(lengths + 2)
    starts = ends - lengths - 2
    is_word = np.ones(len(ids) + 2 * len(lengths), bool)
    is_word[starts] = is_word[ends - 1] = False
    framed = np.full(len(is_word), special["sep"], ids.dtype)
    framed[starts] = special["cls"]
    framed[is_word] = ids
    return framed, is_word


def _single(
    sentences: Sentences, model: Model, _rng: np.random.Generator
) -> tuple[Examples, np.ndarray]:
    lengths = _pieces(sentences.lengths, model.max_length - 2)
    ids, is_word = _framed(sentences.ids, lengths, model)
    return Examples(lengths + 2, {"ids": ids}), is_word


def _paired(
    sentences: Sentences, model: Model, rng: np.random.Generator
) -> tuple[Examples, np.ndarray]:
    """[CLS] A [SEP] B [SEP], where B follows A in the text half of the time."""
    lengths = _pieces(sentences.lengths, (model.max_length - 3) // 2)
    first = np.arange(0, len(lengths) - 1, 2)
    second = first + 1
    shuffled = np.flatnonzero(rng.random(len(first)) < 0.5)
    second[shuffled] = rng.permutation(second[shuffled])
    order = np.stack([first, second], axis=1).ravel()
    starts = starts_of(lengths)[order]
    lengths = lengths[order]
    words = sentences.ids[np.repeat(starts, lengths) + positions_in(lengths)]
    ids, is_word = _framed(words, lengths, model)
    types = np.repeat(np.arange(len(order)) % 2, lengths + 2)
    kept = (types == 0) | (positions_in(lengths + 2) > 0)
    examples = Examples(
        lengths[::2] + lengths[1::2] + 3,
        {"ids": ids[kept], "types": types[kept]},
        {"follows": second == first + 1},
    )
    return examples, is_word[kept]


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
    """Several sentences in each row, so that nearly every batch has the same shape: a CPU compiles
    some 35 kernels for each new one. A sentence longer than `length` gets a row to itself."""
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
