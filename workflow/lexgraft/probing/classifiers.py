"""Probes for all layers in one module. No weight is shared between layers.

Every parameter's first dimension is the layer. Scores come out as [layers, outputs, examples]:
with few outputs, that product is a third faster than its transpose.
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from lexgraft.config.probes import Fitting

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
