"""ELMo's body (Peters et al. 2018): two stacks of LSTMs that read in opposite directions."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from lexgraft.models.body import Body
from lexgraft.models.lstm import reverse_tokens


class ProjectedLstm(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.0)
        self.lstm = nn.LSTM(width, hidden, batch_first=True)
        self.projection = nn.Linear(hidden, width)

    def forward(self, states: Tensor) -> Tensor:
        projected: Tensor = self.projection(self.lstm(self.dropout(states))[0])
        return projected


class ElmoBody(Body):
    """A state is the left-to-right stack's, then the other's. The stacks never meet, so the first
    half is a causal language model's."""

    model_type = "lstm"
    causal = True
    two_way = True

    def __init__(self, width: int, hidden: int, depth: int, max_length: int) -> None:
        super().__init__()
        self.width, self.hidden, self.depth, self.max_length = 2 * width, hidden, depth, max_length
        layers = (nn.ModuleList(ProjectedLstm(width, hidden) for _ in "fb") for _ in range(depth))
        self.network = nn.ModuleDict({"layers": nn.ModuleList(layers)})

    def describe(self) -> dict[str, Any]:
        config = {key: getattr(self, key) for key in ("hidden", "depth", "max_length")}
        return {"model_type": "elmo", "config": config | {"width": self.width // 2}, "causal": True}

    def forward(
        self,
        embeds: Tensor,
        mask: Tensor | None = None,
        types: Tensor | None = None,
        steps: Tensor | None = None,
        all_layers: bool = False,
    ) -> Any:
        words = functional.layer_norm(embeds.float(), embeds.shape[2:])
        ahead = self._stack(words, 0)
        back = self._stack(reverse_tokens(words, mask), 1)
        layers = range(self.depth + 1) if all_layers else [self.depth]
        states = [torch.cat([ahead[at], reverse_tokens(back[at], mask)], dim=2) for at in layers]
        return states if all_layers else states[0]

    def _stack(self, words: Tensor, direction: int) -> list[Tensor]:
        states = [words]
        with torch.autocast(words.device.type, enabled=False):
            for index, layer in enumerate(self.network["layers"]):
                output = layer[direction](states[-1])
                output = output + states[-1] if index else output
                states.append(functional.layer_norm(output, words.shape[2:]))
        return states
