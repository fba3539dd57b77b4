"""Cross-entropy over a vocabulary, the largest cost of a small language model."""

from typing import Any

import torch
from torch import Tensor

# Logits of this many entries stay in a CPU's cache from the product to the gradient.
CPU_CHUNK = 1 << 20
GPU_CHUNK = 1 << 27


def row_chunks(states: Tensor, table: Tensor) -> list[slice]:
    rows = max(256, (GPU_CHUNK if states.is_cuda else CPU_CHUNK) // len(table))
    return [slice(start, start + rows) for start in range(0, len(states), rows)]


class _SummedCrossEntropy(torch.autograd.Function):
    """Takes each chunk's gradients at once, so that the whole logits are never held."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, table: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
        kind = states.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else table.dtype
        to_states, to_bias = torch.empty_like(states), torch.zeros_like(bias)
        to_table = torch.zeros_like(table) if ctx.needs_input_grad[1] else None
        loss = bias.new_zeros(())
        states, table, bias = states.to(dtype), table.to(dtype), bias.to(dtype)
        with torch.autocast(kind, enabled=False):
            for rows in row_chunks(states, table):
                wanted = targets[rows]
                error = torch.addmm(bias, states[rows], table.T).softmax(-1)
                places = torch.arange(len(wanted), device=wanted.device), wanted
                right = error[places]
                # A probability that rounds to zero counts as 87 nats; its gradient is exact.
                loss -= right.to(loss.dtype).clamp(min=torch.finfo(dtype).tiny).log().sum()
                error[places] = right - 1
                to_bias += error.sum(0)
                to_states[rows] = error @ table
                if to_table is not None and dtype == to_table.dtype:
                    to_table.addmm_(error.T, states[rows])
                elif to_table is not None:
                    to_table += (error.T @ states[rows]).to(to_table.dtype)
        ctx.gradients = to_states, to_table, to_bias
        return loss

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if part is None else part.mul_(outer[0]) for part in ctx.gradients), None


def summed_cross_entropy(states: Tensor, table: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    loss: Tensor = _SummedCrossEntropy.apply(states, table, bias, targets)
    return loss


def sampled_cross_entropy(
    states: Tensor, table: Tensor, bias: Tensor, targets: Tensor, negatives: int
) -> Tensor:
    """The batch's own targets count once each; a sample stands in for all other tokens.

    Frequent tokens are nearly always among the targets, so the estimate varies little.
    """
    present, targets = targets.unique(return_inverse=True)
    absent = len(table) - len(present)
    # Few distinct sizes, as each one makes the CPU's library compile its kernels anew.
    negatives += -(len(present) + negatives) % 64
    sample = torch.rand(len(table), device=table.device).index_fill_(0, present, 2)
    sample = sample.topk(min(negatives, absent), largest=False, sorted=False).indices
    weights = bias.new_ones(len(present) + len(sample))
    weights[len(present) :] = max(1.0, absent / negatives)
    chosen = torch.cat([present, sample])
    rows, bias = table.index_select(0, chosen), bias.index_select(0, chosen) + weights.log()
    return summed_cross_entropy(states, rows, bias, targets)
