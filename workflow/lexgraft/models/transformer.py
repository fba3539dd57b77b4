"""A `transformers` model as a body: its token table is taken out, and it reads embeddings."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel
from transformers.initialization import no_init_weights

from lexgraft.models.body import Body, position_offset
from lexgraft.models.narrow import share_narrow
from lexgraft.models.patches import bf16_residual, fuse_for_inference, use_compact_attention
from lexgraft.spec.families import POST_NORM, Family


def attention_kernel() -> dict[str, str]:
    # On a CPU, plain attention is the faster one at sentence lengths.
    return {} if torch.cuda.is_available() else {"attn_implementation": "eager"}


class TransformerBody(Body):
    def __init__(
        self, network: Any, causal: bool, max_length: int, model_type: str | None = None
    ) -> None:
        super().__init__()
        config = network.config
        config.use_cache = False
        self.scale = float(getattr(network.get_input_embeddings(), "embed_scale", 1))
        self.cap = getattr(config, "final_logit_softcapping", None)
        self.register_load_state_dict_pre_hook(lambda *given: share_narrow(*given[:3]))
        network.set_input_embeddings(nn.Identity())
        self.network, self.model_type = network, model_type or config.model_type
        use_compact_attention(network, self.family)
        if self.family.layers:
            network.get_submodule(self.family.layers)[0].register_forward_pre_hook(bf16_residual)
            # A mask of ours would take the place of a sliding window's.
            self.packs = "sliding_attention" not in (getattr(config, "layer_types", None) or ())
        self.width = config.hidden_size
        self.depth = config.num_hidden_layers
        self.causal = causal
        self.max_length = max_length
        self.reads_types = getattr(config, "type_vocab_size", 0) > 1

    @classmethod
    def from_description(cls, description: dict[str, Any], draw_weights: bool) -> TransformerBody:
        kind, model_type = cls, description["model_type"]
        if model_type == POST_NORM:
            kind, model_type = PostNormBody, "opt"
        config = AutoConfig.for_model(model_type, **description["config"])
        with nullcontext() if draw_weights else no_init_weights():
            network = AutoModel.from_config(config, dtype=torch.float32, **attention_kernel())
        return kind(network, description["causal"], description["max_length"])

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

    def prepare_for_inference(self, dtype: torch.dtype) -> None:
        fuse_for_inference(self.network, dtype)

    def forward(
        self,
        embeds: Tensor,
        mask: Tensor | None = None,
        types: Tensor | None = None,
        position_ids: Tensor | None = None,
        all_layers: bool = False,
    ) -> Any:
        # No token of a causal model sees the padding to its right.
        given = {"attention_mask": None if self.causal else mask}
        if position_ids is not None:
            given["position_ids"] = position_ids + position_offset(self.network)
            given["attention_mask"] = sentences_apart(position_ids, self.causal, embeds.dtype)
        if self.reads_types and types is not None:
            given["token_type_ids"] = types
        embeds = embeds if self.scale == 1 else embeds * self.scale
        output = self.network(inputs_embeds=embeds, output_hidden_states=all_layers, **given)
        return list(output.hidden_states) if all_layers else output.last_hidden_state


class PostNormBody(TransformerBody):
    """OPT with its norms last, whose layers compute what `nn.TransformerEncoderLayer` does."""

    def __init__(self, network: Any, causal: bool, max_length: int) -> None:
        super().__init__(network, causal, max_length, POST_NORM)

    @property
    def family(self) -> Family:
        family, last = super().family, self.network.config.num_hidden_layers - 1
        return replace(family, last_norm=f"{family.layers}.{last}.final_layer_norm")


def sentences_apart(position_ids: Tensor, causal: bool, dtype: torch.dtype) -> Tensor:
    """What is added to the attention scores, so that a token sees its own sentence alone."""
    if torch.is_autocast_enabled(position_ids.device.type):
        dtype = torch.get_autocast_dtype(position_ids.device.type)
    sentences = (position_ids == 0).cumsum(1)
    seen = sentences[:, None, :, None] == sentences[:, None, None, :]
    # Half the lowest value leaves room for the score itself.
    hidden = torch.full((), torch.finfo(dtype).min / 2, dtype=dtype, device=position_ids.device)
    return torch.where(seen.tril() if causal else seen, 0, hidden)
