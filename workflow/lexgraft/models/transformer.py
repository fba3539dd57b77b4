"""A `transformers` model as a body: its token table is taken out, and it reads embeddings."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel
from transformers.initialization import no_init_weights

from lexgraft.models.attention import use_compact_attention
from lexgraft.models.body import Body


def attention_kernel() -> dict[str, str]:
    # On a CPU, plain attention is the faster one at sentence lengths.
    return {} if torch.cuda.is_available() else {"attn_implementation": "eager"}


class TransformerBody(Body):
    def __init__(self, network: Any, causal: bool, max_length: int) -> None:
        super().__init__()
        config = network.config
        config.use_cache = False
        self.scale = float(getattr(network.get_input_embeddings(), "embed_scale", 1))
        network.set_input_embeddings(nn.Identity())
        self.network = network
        self.compact = use_compact_attention(network)
        self.model_type = config.model_type
        self.width = config.hidden_size
        self.depth = config.num_hidden_layers
        self.causal = causal
        self.max_length = max_length
        self.reads_types = getattr(config, "type_vocab_size", 0) > 1

    @classmethod
    def from_description(cls, description: dict[str, Any], draw_weights: bool) -> "TransformerBody":
        config = AutoConfig.for_model(description["model_type"], **description["config"])
        with nullcontext() if draw_weights else no_init_weights():
            network = AutoModel.from_config(config, dtype=torch.float32, **attention_kernel())
        return cls(network, description["causal"], description["max_length"])

    def describe(self) -> dict[str, Any]:
        config = self.network.config.to_dict()
        for key in ("model_type", "_name_or_path", "architectures", "dtype"):
            config.pop(key, None)
        return {
            "model_type": self.model_type,
            "config": config,
            "causal": self.causal,
            "max_length": self.max_length,
        }

    def forward(
        self,
        embeds: Tensor,
        mask: Tensor | None = None,
        types: Tensor | None = None,
        all_layers: bool = False,
    ) -> Any:
        extra = {"token_type_ids": types} if self.reads_types and types is not None else {}
        if self.compact and torch.is_autocast_enabled("cpu"):
            # The residual stream follows its input, and is then not cast before every product.
            embeds = embeds.bfloat16()
        output = self.network(
            inputs_embeds=embeds if self.scale == 1 else embeds * self.scale,
            # No token of a causal model sees the padding to its right.
            attention_mask=None if self.causal else mask,
            output_hidden_states=all_layers,
            **extra,
        )
        return list(output.hidden_states) if all_layers else output.last_hidden_state
