"""A probe for each layer, all in one module, and their training on stored features."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from lexgraft.config.probes import Fitting
from lexgraft.probing.examples import Examples, Task
from lexgraft.training.device import Device

HIDDEN = {"linear": 0, "mlp": 1024, "lstm": 200, "bilstm": 512}


class Linears(nn.Module):
    """A linear map for each layer."""

    def __init__(self, layers: int, inputs: int, outputs: int, scale: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(layers, outputs, inputs) * scale)
        self.bias = nn.Parameter(torch.zeros(layers, outputs, 1))

    def forward(self, columns: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, self.weight, columns)


class ScalarMix(nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(1, layers))
        self.gamma = nn.Parameter(torch.ones(1, 1))

    def forward(self, vectors: Tensor) -> Tensor:
        weights = self.gamma * self.logits.softmax(1)
        return (weights @ vectors.flatten(1)).view(1, *vectors.shape[1:])


class Probes(nn.Module):
    """Every parameter's first dimension is the layer. Scores come out as [layers, outputs,
    examples]: with few outputs, that product is a third faster than its transpose."""

    def __init__(
        self, settings: Fitting, layers: int, width: int, arity: int, outputs: int, mix: bool
    ) -> None:
        super().__init__()
        kind = settings.classifier
        hidden = settings.hidden or HIDDEN[kind]
        self.mix = ScalarMix(layers) if mix else None
        self.layers = 1 if mix else layers
        self.lstms = nn.ModuleList()
        if kind in ("lstm", "bilstm"):
            ways = 2 if kind == "bilstm" else 1
            for _ in range(self.layers):
                self.lstms.append(nn.LSTM(width, hidden, num_layers=ways, bidirectional=ways == 2))
            width = ways * hidden
        self.inputs = width * (3 if arity == 2 else 1)
        self.inner = None
        if kind in ("mlp", "bilstm"):
            self.inner = Linears(self.layers, self.inputs, hidden, self.inputs**-0.5)
        self.output = Linears(self.layers, hidden if self.inner else self.inputs, outputs, 0)

    def forward(self, features: Tensor, bounds: Tensor, rows: Tensor) -> Tensor:
        """Scores for the words `rows` of `features`, which may lie on disk."""
        words = rows.T.flatten()
        vectors = self._read(features, bounds, words) if self.lstms else self._take(features, words)
        if rows.shape[1] == 2:
            first, second = vectors.chunk(2, dim=1)
            vectors = torch.cat([first, second, first * second], dim=2)
        columns = vectors.mT
        if self.inner:
            columns = self.inner(columns).relu()
        return self.output(columns).float()

    def of_layer(self, layer: int) -> list[Tensor]:
        """Views of the weights that serve one layer."""
        stacked = [part for part in (self.mix, self.inner, self.output) if part]
        own = [weight.data[layer] for part in stacked for weight in part.parameters()]
        return own + [w.data for w in self.lstms[layer].parameters()] if self.lstms else own

    def _take(self, features: Tensor, words: Tensor) -> Tensor:
        device = self.output.weight.device
        vectors = features.index_select(1, words.to(features.device)).to(device)
        if not torch.is_autocast_enabled(device.type):
            vectors = vectors.float()
        return self.mix(vectors) if self.mix else vectors

    def _read(self, features: Tensor, bounds: Tensor, words: Tensor) -> Tensor:
        """Run the LSTMs over the whole sentences of `words`."""
        sentences = (torch.searchsorted(bounds, words, right=True) - 1).unique()
        spans = [torch.arange(int(bounds[index]), int(bounds[index + 1])) for index in sentences]
        context = torch.cat(spans)
        states = []
        for lstm, vectors in zip(self.lstms, self._take(features, context).float(), strict=True):
            packed = pack_sequence(vectors.split(list(map(len, spans))), enforce_sorted=False)
            states.append(torch.cat(unpack_sequence(lstm(packed)[0])))
        return torch.stack(states)[:, torch.searchsorted(context, words)]


BATCH = 256
WARM_UP = 0.02


@dataclass(frozen=True)
class Fitter:
    features: Tensor
    """[layers, words, width], each dimension standardised."""
    bounds: Tensor
    """The first row of each sentence, then the number of rows."""
    settings: Fitting
    seed: int
    device: Device

    def fit(self, task: Task, judge: Callable[[Probes], Tensor], mix: bool = False) -> Probes:
        """Each layer ends in the state that `judge` gave the highest score."""
        train = task.splits["train"]
        torch.manual_seed(self.seed)
        layers, _, width = self.features.shape
        probes = Probes(self.settings, layers, width, train.rows.shape[1], task.classes or 1, mix)
        probes.to(self.device.place)
        probes.output.bias.data[:] = _prior(train.targets, task.classes)
        per_pass = math.ceil(len(train) / BATCH)
        epochs = self.settings.epochs or (2 if self.settings.classifier == "linear" else 6)
        steps = max(epochs * per_pass, self.settings.min_steps)
        checks = _checks(steps, per_pass)
        rate = self.settings.learning_rate or _default_rate(self.settings, probes.inputs)
        optimiser = _optimiser(probes, len(train))
        best = _Best(probes)
        for step, batch in enumerate(islice(self._batches(train), steps), 1):
            share = min(step / (WARM_UP * steps), (1 - (step - 1) / steps) ** 1.5)
            for group in optimiser.param_groups:
                group["lr"] = rate * share
            self._losses(probes, batch).mean(1).sum().backward()
            optimiser.step()
            optimiser.zero_grad()
            if step in checks:
                best.keep(judge(probes))
        best.restore()
        return probes

    @torch.no_grad()
    def predict(self, probes: Probes, examples: Examples) -> Tensor:
        """[layers, examples]: class numbers, or values for a regression."""
        scores = (self._scores(probes, rows) for rows in examples.rows.split(BATCH))
        regression = examples.targets.is_floating_point()
        return torch.cat([s[:, 0] if regression else s.max(1).indices for s in scores], 1).cpu()

    @torch.no_grad()
    def total_loss(self, probes: Probes, examples: Examples) -> Tensor:
        """For each layer, in nats."""
        batches = (examples[index] for index in torch.arange(len(examples)).split(BATCH))
        sums = [self._losses(probes, batch).sum(1).cpu() for batch in batches]
        return torch.stack(sums).double().sum(0)

    def _scores(self, probes: Probes, rows: Tensor) -> Tensor:
        with self.device.autocast():
            return probes(self.features, self.bounds, rows)

    def _losses(self, probes: Probes, batch: Examples) -> Tensor:
        scores = self._scores(probes, batch.rows)
        targets = batch.targets.to(self.device.place).expand(len(scores), -1)
        if targets.is_floating_point():
            return (scores[:, 0] - targets).square()
        return functional.cross_entropy(scores, targets, reduction="none")

    def _batches(self, train: Examples) -> Iterator[Examples]:
        """Whole sentences stay together: an LSTM needs that, and a disk reads them in one go."""
        generator = torch.Generator().manual_seed(self.seed)
        while True:
            order = train.shuffled_sentences(generator)
            for index in order.tensor_split(math.ceil(len(train) / BATCH)):
                yield train[index]


class _Best:
    def __init__(self, probes: Probes) -> None:
        self.live = [probes.of_layer(layer) for layer in range(probes.layers)]
        self.kept: dict[int, tuple[float, list[Tensor]]] = {}

    def keep(self, scores: Tensor) -> None:
        for layer, score in enumerate(scores.tolist()):
            if layer not in self.kept or score >= self.kept[layer][0]:
                self.kept[layer] = score, [weight.clone() for weight in self.live[layer]]

    def restore(self) -> None:
        for layer, (_, weights) in self.kept.items():
            for live, kept in zip(self.live[layer], weights, strict=True):
                live.copy_(kept)


def _prior(targets: Tensor, classes: int) -> Tensor:
    """The best bias for a probe that sees nothing. Adam is slow to get there for rare labels."""
    return targets.bincount(minlength=classes).add(1).log()[:, None] if classes else targets.mean()


def _optimiser(probes: Probes, examples: int) -> torch.optim.Adam:
    """The output weights get the unit Gaussian prior of a standard logistic regression."""
    output = probes.output.weight
    groups: list[dict[str, Any]] = [
        {"params": [output], "weight_decay": 1 / examples},
        {"params": [weight for weight in probes.parameters() if weight is not output]},
    ]
    return torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)


def _checks(steps: int, per_pass: int) -> set[int]:
    """When to look at dev. Overfitting needs a second pass, and may then come at any scale."""
    candidates = {round(steps * 0.7**power) for power in range(20)}
    return {step for step in candidates if step > 1.5 * per_pass} | {steps}


def _default_rate(settings: Fitting, inputs: int) -> float:
    if settings.classifier != "linear":
        return 2e-3
    # Adam moves every weight by about the rate, so wider inputs move the scores further.
    return 0.2 / math.sqrt(inputs)
