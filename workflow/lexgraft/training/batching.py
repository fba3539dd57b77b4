"""Batches by token budget, of examples that are nearly equally long."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from lexgraft.data.offsets import starts_of

IGNORE = -100
"""In `targets`: nothing to predict here."""


@dataclass(frozen=True)
class Batch:
    columns: dict[str, Tensor]
    """`ids`, and whatever else the examples have, each with one row per example."""
    mask: Tensor | None
    """False at padding. None if there is no padding."""
    index: np.ndarray
    """Which examples these are."""
    tokens: int
    count: int
    """Targets in the whole batch. Losses divide by it, so that a batch's shards add up."""
    size: int
    """Examples in the whole batch."""
    source: int = 0
    """Which language or task, where a job mixes several."""
    slots: int | None = None
    """Set in the batches of a stream's usual shape: how many `positions` each of them has."""

    def __getitem__(self, column: str) -> Tensor:
        return self.columns[column]

    @property
    def inputs(self) -> tuple[Tensor, Tensor | None, Tensor | None, Tensor | None]:
        return self["ids"], self.mask, self.columns.get("types"), self.columns.get("position_ids")

    def shard(self, rank: int, processes: int) -> Batch:
        rows = slice(rank, None, processes)
        return replace(
            self,
            columns={name: values[rows] for name, values in self.columns.items()},
            mask=None if self.mask is None else self.mask[rows],
            index=self.index[rows],
            slots=None,
        )

    def pieces(self, most_tokens: int) -> list[Batch]:
        """The fewest shards that each keep to `most_tokens` with their padding, or to one row."""
        rows = len(self["ids"])
        # A translation model's decoder reads the `written` tokens as well.
        length = sum(self[name].shape[1] for name in ("ids", "written") if name in self.columns)
        count = -(-rows // max(1, most_tokens // length))
        return [self.shard(index, count) for index in range(count)]

    def to(self, place: torch.device) -> Batch:
        """Adds `positions` and `wanted`: where the targets are in the flattened batch, and what.

        Finding them here spares a GPU from reporting back on every step. Spare `slots` get other
        positions, where IGNORE is wanted.
        """
        columns = dict(self.columns)
        if "targets" in columns:
            targets = columns["targets"].flatten()
            spare = targets == IGNORE
            count = self.slots or len(spare) - int(spare.sum())
            columns["positions"] = spare.argsort(stable=True)[:count]
            columns["wanted"] = targets[columns["positions"]]
        return replace(
            self,
            columns={name: values.to(place, non_blocking=True) for name, values in columns.items()},
            mask=None if self.mask is None else self.mask.to(place, non_blocking=True),
        )


@dataclass
class Examples:
    """Sequences stored end to end."""

    lengths: np.ndarray
    by_token: dict[str, np.ndarray]
    by_example: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.starts = starts_of(self.lengths)

    @classmethod
    def from_lists(
        cls, by_token: dict[str, Sequence[Sequence[int]]], **by_example: Sequence[int]
    ) -> Examples:
        return cls(
            np.array([len(ids) for ids in by_token["ids"]], np.int64),
            {name: np.fromiter(chain(*rows), np.int64) for name, rows in by_token.items()},
            {name: np.array(values, np.int64) for name, values in by_example.items()},
        )

    @property
    def tokens(self) -> int:
        return int(self.lengths.sum())

    def batch(self, index: np.ndarray) -> Batch:
        lengths = self.lengths[index]
        steps = np.arange(lengths.max())
        real = steps < lengths[:, None]
        places = self.starts[index, None] + steps * real
        arrays = {
            name: np.where(real, values[places], IGNORE if name == "targets" else 0)
            for name, values in self.by_token.items()
        } | {name: values[index] for name, values in self.by_example.items()}
        count = int((arrays["targets"] != IGNORE).sum()) if "targets" in arrays else len(index)
        return Batch(
            {name: torch.from_numpy(values.astype(np.int64)) for name, values in arrays.items()},
            None if real.all() else torch.from_numpy(real),
            index,
            int(lengths.sum()),
            max(count, 1),
            len(index),
        )

    def batches(self, budget: int, rng: np.random.Generator | None = None) -> Iterator[Batch]:
        """Every example once: shuffled if there is an `rng`, otherwise from the longest down."""
        order = np.arange(len(self.lengths)) if rng is None else rng.permutation(len(self.lengths))
        order = order[np.argsort(-self.lengths[order], kind="stable")]
        groups = []
        start = 0
        while start < len(order):
            end = start + max(1, budget // int(self.lengths[order[start]]))
            groups.append(order[start:end])
            start = end
        for group in range(len(groups)) if rng is None else rng.permutation(len(groups)):
            yield self.batch(groups[group])

    def passes(self, budget: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Shuffled passes without end."""
        while len(self.lengths):
            yield from self.batches(budget, rng)


def within(batches: Iterator[Batch], budget: int) -> Iterator[Batch]:
    """The batches that training on so many tokens reads."""
    while budget > 0:
        yield (batch := next(batches))
        budget -= batch.tokens


def mixed(streams: Iterable[Iterator[Batch]], shares: np.ndarray, seed: int) -> Iterator[Batch]:
    """Each batch comes from one stream, drawn by its share."""
    sources = list(streams)
    rng = np.random.default_rng(seed)
    while True:
        source = int(rng.choice(len(sources), p=shares))
        yield replace(next(sources[source]), source=source)


def tempered(sizes: Sequence[float], temperature: float) -> np.ndarray:
    weights = np.array(sizes, float) ** (1 / temperature)
    return weights / weights.sum()
