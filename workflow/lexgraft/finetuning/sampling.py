"""The batches of a fine-tuning job: which source gives each, and when each layer starts to train.

A resumed run draws the same batches again, so all that is kept here follows from the step.
"""

import math
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from lexgraft.config.finetuning import FinetuneJob, SourceSpec
from lexgraft.config.translation import PairSpec, TranslatorJob
from lexgraft.finetuning.datasets import Dataset
from lexgraft.models.parts import layer_of
from lexgraft.spec.work import Work
from lexgraft.training.batching import Batch, Examples, mixed, tempered
from lexgraft.training.device import derived_seed
from lexgraft.training.loop import Hook
from lexgraft.training.optimiser import Optimiser, Progress

TEMPERATURES = {None: 2.0, "size": 1.0, "uniform": math.inf}


class Source(Protocol):
    @property
    def spec(self) -> SourceSpec | PairSpec: ...
    @property
    def examples(self) -> Examples: ...


class Mixture[SourceT: Source](Iterator[Batch]):
    def __init__(
        self, sources: list[SourceT], settings: FinetuneJob | TranslatorJob, budget: int, seed: int
    ) -> None:
        self.sources, self.budget = sources, budget
        self.phases = getattr(settings, "phases", None) or [list(range(len(sources)))]
        self.last_phase = [sources[index] for index in self.phases[-1]]
        self.updates, self.tokens = np.zeros((2, len(sources)), np.int64)
        self.spent = 0.0
        """The share of the budget that was spent before the latest batch."""
        streams = [
            source.examples.passes(settings.batch_tokens, _generator(seed, index))
            for index, source in enumerate(sources)
        ]
        sampling = settings.sampling
        temperature = sampling if isinstance(sampling, float) else TEMPERATURES[sampling]
        self._drawn = []
        for number, phase in enumerate(self.phases):
            shares = np.zeros(len(sources))
            shares[phase] = tempered([sources[i].examples.tokens for i in phase], temperature)
            self._drawn.append(mixed(streams, shares, derived_seed(seed, "sources", number)))

    @property
    def phase(self) -> int:
        return min(int(self.spent * len(self.phases)), len(self.phases) - 1)

    @property
    def in_last_phase(self) -> bool:
        return self.phase == len(self.phases) - 1

    def __next__(self) -> Batch:
        self.spent = int(self.tokens.sum()) / self.budget
        batch = next(self._drawn[self.phase])
        self.updates[batch.source] += 1
        self.tokens[batch.source] += batch.tokens
        return batch

    def loss_weight(self, batch: Batch) -> float:
        weight = self.sources[batch.source].spec.weight
        return 1 if weight is None else weight

    def record(self, work: Work, steps: int) -> None:
        # A run that resumes after its last step has drawn nothing.
        while self.updates.sum() < steps:
            next(self)
        for source, updates, tokens in zip(self.sources, self.updates, self.tokens, strict=True):
            names = source.spec.names or {}
            work.record("passes", tokens / source.examples.tokens, split="train", **names)
            if names:
                work.record("share_of_updates", updates / steps, split="train", **names)


def _generator(seed: int, source: int) -> np.random.Generator:
    """The first source's order is the same whatever joins it."""
    return np.random.default_rng(derived_seed(seed, "batches", *[source] * bool(source)))


def gradual_unfreezing(mixture: Mixture[Dataset], share: float) -> Hook:
    """The top layer trains at once, and what lies in no layer after `share` of the budget."""
    encoder = mixture.sources[0].model.model.encoder
    named = [("specials", encoder.specials), *encoder.body.named_parameters()]
    for source in mixture.sources:
        named += source.model.model.lexicon.own_weights.items()  # type: ignore[arg-type]
    starts = {
        weight: share * (1 - (layer_of(encoder, name) or 0) / encoder.body.depth)
        for name, weight in named
        if weight.requires_grad
    }

    def before_step(progress: Progress, _optimiser: Optimiser) -> None:
        for weight, start in starts.items():
            weight.requires_grad_(progress.tokens / mixture.budget >= start)

    return before_step
