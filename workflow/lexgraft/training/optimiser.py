"""Muon and fused AdamW behind one schedule, and the saved state from which a run carries on."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from lexgraft.config.training import Training
from lexgraft.models.body import Body
from lexgraft.training.device import Device

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 5
RATE_SCALE = "rate_scale"
"""A weight with this attribute trains at that multiple of the rate."""
HELD_ROWS = "held_rows"
"""The rows that this attribute of a weight lists get no gradient."""


def rate_factor(settings: Training, progress: float) -> float:
    """The share of the peak rate once `progress` of the budget is spent."""
    if progress < settings.warmup:
        return progress / settings.warmup
    if settings.schedule == "inverse-sqrt":
        return float((settings.warmup / progress) ** 0.5)
    return 1.0 if settings.schedule == "constant" else max(0.0, min(1.0, 2 * (1 - progress)))


def orthogonalise(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps on a stack of matrices."""
    a, b, c = NEWTON_SCHULZ
    tall = matrices.shape[1] > matrices.shape[2]
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    short, long = sorted(matrices.shape[1:])
    if matrices.dtype == torch.float32 and long >= 2 * short:
        factor = _product_of_steps(matrices.mT @ matrices if tall else matrices @ matrices.mT)
        return matrices @ factor if tall else factor @ matrices
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrices.mT @ matrices if tall else matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        factors = (matrices, polynomial) if tall else (polynomial, matrices)
        matrices = torch.baddbmm(matrices, *factors, beta=a)
    return matrices


def _product_of_steps(gram: Tensor) -> Tensor:
    """The same steps on the small Gram matrices alone, for which bf16 has too few digits."""
    a, b, c = NEWTON_SCHULZ
    factors: list[Tensor] = []
    for _ in range(NEWTON_SCHULZ_STEPS):
        if factors:
            gram = factors[-1] @ gram @ factors[-1]
        factors.append(torch.baddbmm(gram, gram, gram, beta=b, alpha=c))
        factors[-1].diagonal(dim1=1, dim2=2).add_(a)
    return reduce(torch.bmm, factors)


def matched_to_adamw(shape: torch.Size) -> float:
    """The factor that gives an orthogonal matrix the usual size of AdamW's steps."""
    return float(0.2 * max(shape) ** 0.5)


class Muon(torch.optim.Optimizer):
    """`torch.optim.Muon` with `match_rms_adamw`, but on all matrices of one shape at once, and in
    fp32 where bf16 would be emulated."""

    def __init__(self, matrices: list[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
                if not (state := self.state[weight]):
                    state["momentum"] = torch.zeros_like(weight)
        for shape, weights in by_shape.items():
            gradients = [weight.grad for weight in weights]
            momenta = [self.state[weight]["momentum"] for weight in weights]
            torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
            ahead = torch.stack(torch._foreach_lerp(gradients, momenta, MOMENTUM))
            updates = orthogonalise(ahead.to(self.dtype)).to(ahead.dtype).unbind()
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, updates, alpha=-group["lr"] * matched_to_adamw(shape))


def _body_matrices(module: nn.Module) -> Iterable[Tensor]:
    for body in (part for part in module.modules() if isinstance(part, Body)):
        for part in body.modules():
            if not isinstance(part, nn.Embedding):
                yield from (weight for weight in part.parameters(recurse=False) if weight.ndim == 2)


class Optimiser:
    def __init__(
        self,
        module: nn.Module,
        settings: Training,
        device: Device,
        factors: Sequence[Tensor] = (),
        factor_rate: float = 1,
    ) -> None:
        """`factors` are LoRA's, which train at `factor_rate` times the rate."""
        self.settings = settings
        self.rate = 0.0
        self.updated: set[Tensor] = set()
        """The weights that had a gradient in the latest step, whose rate was `rate`."""
        self.weights = {name: w for name, w in module.named_parameters() if w.requires_grad}
        for_muon = set(_body_matrices(module)) if settings.optimiser == "muon" else set()
        for_muon -= set(factors)
        slower = [w for w in self.weights.values() if hasattr(w, RATE_SCALE)]
        apart = {*for_muon, *factors, *slower}
        rest = [weight for weight in self.weights.values() if weight not in apart]
        groups: list[dict[str, Any]] = [
            {"params": list(factors), "weight_decay": settings.weight_decay, "scale": factor_rate},
            {"params": [w for w in rest if w.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [w for w in rest if w.ndim <= 1], "weight_decay": 0.0},
            *(
                {
                    "params": [w],
                    "weight_decay": settings.weight_decay,
                    "scale": getattr(w, RATE_SCALE),
                }
                for w in slower
            ),
        ]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        ]
        if matrices := [weight for weight in self.weights.values() if weight in for_muon]:
            self.parts.append(Muon(list(matrices), settings.weight_decay, device.dtype))

    def step(self, rate: float, weight: float = 1) -> None:
        """`weight` is a factor in the loss, which a fixed threshold for clipping would undo."""
        self.rate = rate
        self.updated = {one for one in self.weights.values() if one.grad is not None}
        for table in self.weights.values():
            if table.grad is not None and hasattr(table, HELD_ROWS):
                table.grad.index_fill_(0, getattr(table, HELD_ROWS), 0)
        nn.utils.clip_grad_norm_(self.weights.values(), weight * self.settings.clip, foreach=True)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = rate * group.get("scale", 1)
            part.step()
            part.zero_grad()

    def momentum(self, weight: Tensor) -> Tensor:
        """AdamW's running mean of a weight's gradients."""
        mean: Tensor = self.parts[0].state[weight]["exp_avg"]
        return mean

    def forget(self, weight: Tensor) -> None:
        for part in self.parts:
            part.state.pop(weight, None)

    def moments(self) -> dict[str, Tensor]:
        return {
            f"{index}/{key}/{name}": value
            for index, part in enumerate(self.parts)
            for name, weight in self.weights.items()
            for key, value in part.state.get(weight, {}).items()
        }

    def load_moments(self, moments: dict[str, Tensor]) -> None:
        for path, value in moments.items():
            index, key, name = path.split("/")
            weight = self.weights[name]
            self.parts[int(index)].state[weight][key] = value.to(weight.device, copy=True)


@dataclass
class Progress:
    step: int = 0
    tokens: int = 0
    tokens_before: int = 0
    """Before the last step."""
    seconds: float = 0.0
    """Spent on updates alone."""
    losses: list[float] = field(default_factory=list)
    """Of each step since the last evaluation."""
    scores: list[float] = field(default_factory=list)
    """Dev scores so far. Higher is better."""
    metrics: list[dict[str, Any]] = field(default_factory=list)

    @property
    def evaluations_since_best(self) -> int:
        return len(self.scores) - 1 - self.scores.index(max(self.scores)) if self.scores else 0


def save_state(
    path: Path, progress: Progress, optimiser: Optimiser, best: dict[str, Tensor]
) -> None:
    groups: dict[str, Mapping[str, Tensor]] = {
        "weight": optimiser.weights,
        "moment": optimiser.moments(),
        "best": best,
    }
    tensors = {
        f"{group}:{name}": value.detach().cpu().contiguous()
        for group, values in groups.items()
        for name, value in values.items()
    }
    partial = path.with_suffix(".partial")
    save_file(tensors, partial, {"progress": json.dumps(asdict(progress))})
    # safetensors writes for the owner alone, and a colleague may resume the job.
    with suppress(PermissionError):
        partial.chmod(path.parent.stat().st_mode & 0o666)
    with partial.open("rb+") as file:
        os.fsync(file.fileno())
    partial.replace(path)


def load_state(path: Path, optimiser: Optimiser) -> tuple[Progress, dict[str, Tensor]]:
    """Restore the weights and moments, and return the progress and the best weights so far."""
    groups: dict[str, dict[str, Tensor]] = {"weight": {}, "moment": {}, "best": {}}
    with safe_open(path, "pt") as file:
        progress = Progress(**json.loads(file.metadata()["progress"]))
        for key in file.keys():  # noqa: SIM118 (not a mapping)
            group, name = key.split(":")
            groups[group][name] = file.get_tensor(key).clone()
    copy_weights(groups["weight"], optimiser)
    optimiser.load_moments(groups["moment"])
    return progress, groups["best"]


@torch.no_grad()
def copy_weights(weights: dict[str, Tensor], optimiser: Optimiser) -> None:
    for name, value in weights.items():
        optimiser.weights[name].copy_(value)
