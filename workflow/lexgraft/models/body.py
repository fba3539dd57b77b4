"""The small interface behind which Transformers and LSTMs look alike."""

from abc import ABC, abstractmethod
from typing import Any

from torch import Tensor, nn


class Body(nn.Module, ABC):
    """Turns embeddings into hidden states. Padding is on the right, and `mask` is false there."""

    network: Any
    model_type: str
    width: int
    depth: int
    max_length: int
    causal: bool
    reads_types: bool = False
    two_way: bool = False
    """Whether only the first half of each state is causal, and the second reads backwards."""
    packs: bool = False
    """Whether a row may hold several sentences. `steps` then counts each one's tokens from 0."""

    @abstractmethod
    def forward(
        self,
        embeds: Tensor,
        mask: Tensor | None = None,
        types: Tensor | None = None,
        steps: Tensor | None = None,
        all_layers: bool = False,
    ) -> Any:
        """The last layer's states, or a list of every layer's from the embeddings up."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """JSON from which `build_body` makes this body again."""

    def reinitialise(self) -> None:
        self.load_state_dict(build_body(self.describe()).state_dict())


def build_body(description: dict[str, Any], draw_weights: bool = True) -> Body:
    # Imported here because `transformers` takes seconds to load and LSTM jobs do without it.
    if description["model_type"] == "lstm":
        from lexgraft.models.lstm import LstmBody

        return LstmBody(**description["config"])
    if description["model_type"] == "elmo":
        from lexgraft.models.elmo import ElmoBody

        return ElmoBody(**description["config"])
    from lexgraft.models.transformer import TransformerBody

    return TransformerBody.from_description(description, draw_weights)


def position_offset(network: Any) -> int:
    """RoBERTa and its kin count positions from the padding id plus one."""
    padding = getattr(getattr(network, "embeddings", None), "padding_idx", None)
    return 0 if padding is None else padding + 1
