"""All that a fine-tuning job trains, and its loss: the task's, with each method's term."""

import torch
from torch import Tensor, nn

from lexgraft.config.finetuning import FinetuneJob
from lexgraft.finetuning.adversary import Adversary, sped_up
from lexgraft.finetuning.datasets import Dataset
from lexgraft.finetuning.mixup import Mixup
from lexgraft.finetuning.sampling import Mixture
from lexgraft.finetuning.tether import Tether
from lexgraft.models.model import Model
from lexgraft.spec.work import Work
from lexgraft.training.batching import Batch

LOG_VARIANCE_RATE = 0.02


class Objective(nn.Module):
    def __init__(
        self,
        work: Work,
        settings: FinetuneJob,
        models: list[Model],
        mixture: Mixture[Dataset],
        rate: float,
        place: torch.device,
    ) -> None:
        super().__init__()
        self.mixture = mixture
        sources = mixture.sources
        self.task_models = nn.ModuleList(source.model for source in sources)
        self.models = nn.ModuleList(models)
        tied: list[tuple[Tensor, Tensor]] = [
            (weight, model.encoder.body.get_parameter(name))
            for model in models[1:]
            for name, weight in model.lexicon.own_weights.items()
            if weight.requires_grad
        ]
        self.tethers = [
            Tether.to_start(self.models, settings.anchor, place),
            Tether("private_distance", settings.tying, tied),
        ]
        self.uncertainty = Uncertainty(len(sources), rate) if settings.weighting else None
        self.mixup = Mixup(sources, settings.mixup) if settings.mixup else None
        self.adversary = None
        if settings.reversal is not None:
            self.adversary = Adversary(work, settings, models, sources)

    def loss(self, batch: Batch) -> Tensor:
        source = self.mixture.sources[batch.source]
        # Each process adds its part of a term that does not sum over the batch's examples.
        part = len(batch.index) / batch.size
        if self.mixup and source.spec.original is not None:
            loss = self.mixup.loss(source, batch, part)
        else:
            loss = source.model.loss(batch)
        if source.spec.weight is not None:
            loss = loss * source.spec.weight
        if self.uncertainty:
            log_variance = self.uncertainty()[batch.source]
            loss = loss * torch.exp(-log_variance) + part * log_variance / 2
        for tether in self.tethers:
            loss = tether.added_to(loss, part)
        if self.adversary:
            loss = loss + part * self.adversary.loss(self.mixture.spent)
        return loss

    @torch.no_grad()
    def weight(self, batch: Batch) -> float:
        """The factor that `loss` puts on the batch's task loss."""
        if self.uncertainty:
            return float(torch.exp(-self.uncertainty()[batch.source]))
        return self.mixture.loss_weight(batch)

    @torch.no_grad()
    def record(self, work: Work) -> None:
        """What each method is there to move."""
        for tether in self.tethers:
            tether.record(work)
        if self.uncertainty:
            weights = torch.exp(-self.uncertainty()).tolist()
            for source, weight in zip(self.mixture.sources, weights, strict=True):
                work.record("loss_weight", weight, split="train", **source.spec.names or {})
        if self.adversary:
            work.record("adversary_accuracy", self.adversary.accuracy(), split="train")


class Uncertainty(nn.Module):
    """A learned log variance for each source (Kendall et al. 2018)."""

    def __init__(self, sources: int, rate: float) -> None:
        super().__init__()
        self.steps = nn.Parameter(torch.zeros(sources))
        # At an encoder's rate it would hardly move within a run.
        self.scale = LOG_VARIANCE_RATE / rate

    def forward(self) -> Tensor:
        return sped_up(self.steps, self.scale)
