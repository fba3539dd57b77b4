"""One rate for every dropout in a model, and masks that a CPU draws three times as fast."""

from types import MethodType

import torch
from torch import Tensor, nn
from torch.nn import functional

LEVELS = 2**16


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    if not (training and rate and values.is_cpu):
        return functional.dropout(values, rate, training)
    # The generator is the slow part, so each 64-bit draw serves four values.
    draws = torch.randint(-(2**63), 2**63 - 1, [-(-values.numel() // 4)])
    factors: Tensor = _factors(draws, rate, values.dtype)
    return values * factors[: values.numel()].view(values.shape)


# An operator, since a compiled kernel that reads 16-bit integers uses no vector instructions.
@torch.library.custom_op("lexgraft::dropout_factors", mutates_args=())
def _factors(draws: Tensor, rate: float, dtype: torch.dtype) -> Tensor:
    kept = draws.view(torch.int16) >= int(rate * LEVELS) - LEVELS // 2
    return kept.view(torch.uint8).to(dtype).div_(1 - rate)


@_factors.register_fake
def _shape(draws: Tensor, _rate: float, dtype: torch.dtype) -> Tensor:
    return draws.new_empty(4 * len(draws), dtype=dtype)


def _forward(module: nn.Dropout, values: Tensor) -> Tensor:
    return dropout(values, module.p, module.training)


def set_dropout(module: nn.Module, rate: float) -> None:
    for part in module.modules():
        if isinstance(part, nn.Dropout):
            part.p = rate
            part.forward = MethodType(_forward, part)  # type: ignore[method-assign]
        elif isinstance(getattr(part, "attention_dropout", None), float):
            part.attention_dropout = rate  # type: ignore[assignment]
