"""Faster fp32 matrix products for scoring on a CPU."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from lexgraft.models.model import Model
from lexgraft.training.device import Device

# Below this, oneDNN's set-up for each new shape costs more than it saves.
SMALLEST_WIDTH = 256


class _OneDnnLinear(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is functional.linear and len(args) == 3:
            return torch.ops.mkldnn._linear_pointwise(*args, "none", [], "")
        return func(*args, **(kwargs or {}))


def fast_products(model: Model, device: Device) -> AbstractContextManager[Any]:
    """For code without gradients. PyTorch's default, MKL, leaves AVX-512 unused on AMD CPUs."""
    pays = (
        device.place.type == "cpu"
        and model.encoder.body.width >= SMALLEST_WIDTH
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
        and not torch.is_autocast_enabled("cpu")
    )
    return _OneDnnLinear() if pays else nullcontext()
