"""Lets a method's own weights learn faster than the encoder, under the one optimiser."""

from torch import Tensor


def sped_up(weight: Tensor, factor: float) -> Tensor:
    """`factor * weight` with the gradient of `weight`: Adam ignores a gradient's scale, and
    clipping does not."""
    return weight + (factor - 1) * weight.detach()
