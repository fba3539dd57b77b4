"""Rotary self-attention with few copies, for the two families that new encoders are built from.

At sentence lengths on a CPU, the library's slicing and joining of heads takes longer than the
products between them. This computes the same from the library's own weights.
"""

from functools import cache
from types import MethodType
from typing import Any

import torch
from torch import Tensor

from lexgraft.models.dropout import dropout
from lexgraft.models.families import FAMILIES


def use_compact_attention(network: Any) -> bool:
    """Replace each layer's attention, and say whether this network allows it."""
    config = network.config
    forward = {"gpt_neox": _gpt_neox, "modernbert": _modernbert}.get(config.model_type)
    if forward is None or config._attn_implementation != "eager":
        return False
    if config.rope_parameters.get("partial_rotary_factor", 1) != 1:
        return False
    family = FAMILIES[config.model_type]
    for layer in network.get_submodule(family.layers):
        attention = layer.get_submodule(family.attention)
        attention.forward = MethodType(forward, attention)
    return True


def _gpt_neox(attention: Any, states: Tensor, **given: Any) -> tuple[Tensor, None]:
    heads = attention.query_key_value(states).unflatten(-1, (-1, 3, attention.head_size))
    return attention.dense(_attend(attention, heads.permute(3, 0, 2, 1, 4), given)), None


def _modernbert(attention: Any, states: Tensor, **given: Any) -> tuple[Tensor, None]:
    heads = attention.Wqkv(states).unflatten(-1, (3, -1, attention.head_dim))
    mixed = _attend(attention, heads.permute(2, 0, 3, 1, 4), given)
    return attention.out_drop(attention.Wo(mixed)), None


def _attend(attention: Any, heads: Tensor, given: dict[str, Any]) -> Tensor:
    """`heads` holds queries, keys and values, each by example, head and position."""
    queries, keys, values = heads.contiguous()
    size = heads.shape[-1]
    cos, sin = (part[:, None].to(heads.dtype) for part in given["position_embeddings"])
    turn = _quarter_turn(size, heads.dtype, heads.device)
    scale = size**-0.5
    queries = queries * (cos * scale) + (queries @ turn) * (sin * scale)
    keys = keys * cos + (keys @ turn) * sin
    # Keys run down the scores: a softmax over short rows cannot use vector instructions.
    scores = (keys @ queries.mT).float()
    if given["attention_mask"] is not None:
        scores = scores + given["attention_mask"].mT
    weights = dropout(
        scores.softmax(-2).to(values.dtype), attention.attention_dropout, attention.training
    )
    return (weights.mT @ values).transpose(1, 2).flatten(2)


@cache
def _quarter_turn(size: int, dtype: torch.dtype, place: torch.device) -> Tensor:
    """The matrix that takes a vector's halves (a, b) to (-b, a)."""
    with torch.inference_mode(False):
        ones = torch.ones(size // 2, dtype=dtype, device=place)
        return ones.diag(size // 2) - ones.diag(-size // 2)
