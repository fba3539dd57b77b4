"""A model of the study, as later stages refer to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel

from lexgraft.config.entry import Entry
from lexgraft.errors import UserError
from lexgraft.planning.labels import repeat_seed, swept_labels
from lexgraft.spec.layers import layer_range
from lexgraft.store.job import Cost, Job

SettingsT = TypeVar("SettingsT", bound=BaseModel)


@dataclass(frozen=True)
class Shape:
    width: int
    layers: int
    parameters: int
    """Of the body."""
    causal: bool
    vocab_size: int = 0
    built_here: bool = True
    lacks: tuple[str, ...] = ()
    """Parts that it is known not to have, and `adapters` if it has no place for them."""

    def cost(self, tokens: int, vocab_size: int = 0, gpus: int = 1) -> Cost:
        """Of training on `tokens`, with an output layer of `vocab_size`."""
        outputs = vocab_size * self.width
        parameters = self.parameters + self.vocab_size * self.width + outputs
        return Cost(6 * (self.parameters + outputs) * tokens, parameters, gpus=gpus)


@dataclass(frozen=True)
class ModelRef:
    inputs: dict[str, Job]
    """The roles `encoder` and, if it is not the encoder's own, `lexicon`."""
    labels: dict[str, Any]
    languages: list[str]
    """What its lexicon reads."""
    shape: Shape
    keep: list[int] = field(default_factory=list)
    """The token counts of its kept checkpoints."""

    @property
    def seed(self) -> int:
        return int(self.labels["seed"])

    def check_parts(self, entry: BaseModel, key: str) -> None:
        """The stage would refuse these too, but only after pretraining."""
        for setting in ("freeze", "own", "private", "adapters"):
            value = getattr(entry, setting, None) or []
            for part in value if isinstance(value, list) else [setting]:
                if part in self.shape.lacks or max(layer_range(part) or [0]) > self.shape.layers:
                    raise UserError(
                        f"{key}.{setting}: the {self.shape.layers}-layer encoder "
                        f"{self.labels['encoder']!r} has no place for `{part}`"
                    )


Models = dict[str, list[ModelRef]]
"""By path through the stages: `bert`, `bert/spanish`, `bert/tagger`, `bert/tagger/spanish`."""


def runs(
    stage: str, entry: Entry[Any], upstream: dict[str, Any]
) -> Iterator[tuple[Any, dict[str, Any], int]]:
    """The settings, labels and seed of each run of an entry on one upstream model."""
    for variant in entry.variants:
        for repeat in range(entry.repeats):
            count = upstream.get("repeat", 0) * entry.repeats + repeat
            labels = {**upstream, **swept_labels(stage, variant), "repeat": count}
            yield variant.settings, labels, repeat_seed(upstream["seed"], repeat)


def job_settings(kind: type[SettingsT], entry: BaseModel, **changes: Any) -> SettingsT:
    """The part of an entry that decides a job's result, without the names that it refers to."""
    values = {name: value for name, value in entry if name in kind.model_fields}
    return kind.model_construct(**(values | changes))


def agree(*labels: dict[str, Any]) -> bool:
    """Whether nodes that stem from one sweep took the same value of it."""
    merged = {key: value for some in labels for key, value in some.items() if "." in key}
    return all(merged[key] == value for some in labels for key, value in some.items() if "." in key)
