"""Self-attention with few copies, for a CPU.

At sentence lengths, the library's slicing, scaling and dropout take longer than the products
between them. This computes the same from the library's own weights.
"""

from functools import cache
from types import MethodType
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

from lexgraft.models.dropout import dropout
from lexgraft.models.families import FAMILIES

COMPACT = "lexgraft"
WITHOUT_ROTATION = ("bert", "roberta", "xlm-roberta", "distilbert", "gpt2")


def use_compact_attention(network: Any) -> None:
    """Replace each layer's attention, if this network allows it."""
    config = network.config
    if config._attn_implementation != "eager":
        return
    if config.model_type in WITHOUT_ROTATION:
        config._attn_implementation = COMPACT
    forward = {"gpt_neox": _gpt_neox, "modernbert": _modernbert}.get(config.model_type)
    if forward and config.rope_parameters.get("partial_rotary_factor", 1) == 1:
        family = FAMILIES[config.model_type]
        for layer in network.get_submodule(family.layers):
            attention = layer.get_submodule(family.attention)
            attention.forward = MethodType(forward, attention)


def _mix(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, rate: float) -> Tensor:
    """From heads by example, head and position to heads by example, position and head."""
    scores = queries @ keys.mT
    if mask is not None:
        # The library's lowest fp32 value is -inf in bf16, and padding may see nothing else.
        scores += mask.clamp(min=torch.finfo(scores.dtype).min / 2)
    return (dropout(scores.softmax(-1), rate, training=True) @ values).transpose(1, 2)


def _without_rotation(
    _attention: Any,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    mask: Tensor | None,
    **given: Any,
) -> tuple[Tensor, None]:
    queries = queries.contiguous() * given["scaling"]
    return _mix(queries, keys.contiguous(), values, mask, given["dropout"]), None


AttentionInterface.register(COMPACT, _without_rotation)
AttentionMaskInterface.register(COMPACT, eager_mask)


def _gpt_neox(attention: Any, states: Tensor, **given: Any) -> tuple[Tensor, None]:
    heads = attention.query_key_value(states).unflatten(-1, (-1, 3, attention.head_size))
    return attention.dense(_rotary(attention, heads.permute(3, 0, 2, 1, 4), given)), None


def _modernbert(attention: Any, states: Tensor, **given: Any) -> tuple[Tensor, None]:
    heads = attention.Wqkv(states).unflatten(-1, (3, -1, attention.head_dim))
    mixed = _rotary(attention, heads.permute(2, 0, 3, 1, 4), given)
    return attention.out_drop(attention.Wo(mixed)), None


def _rotary(attention: Any, heads: Tensor, given: dict[str, Any]) -> Tensor:
    """`heads` holds queries, keys and values, each by example, head and position."""
    queries, keys, values = heads.contiguous()
    size = heads.shape[-1]
    cos, sin = (part[:, None].to(heads.dtype) for part in given["position_embeddings"])
    turn = _quarter_turn(size, heads.dtype, heads.device)
    scale = size**-0.5
    queries = queries * (cos * scale) + (queries @ turn) * (sin * scale)
    keys = keys * cos + (keys @ turn) * sin
    rate = attention.attention_dropout if attention.training else 0
    return _mix(queries, keys, values, given["attention_mask"], rate).flatten(2)


@cache
def _quarter_turn(size: int, dtype: torch.dtype, place: torch.device) -> Tensor:
    """The matrix that takes a vector's halves (a, b) to (-b, a)."""
    with torch.inference_mode(False):
        ones = torch.ones(size // 2, dtype=dtype, device=place)
        return ones.diag(size // 2) - ones.diag(-size // 2)
