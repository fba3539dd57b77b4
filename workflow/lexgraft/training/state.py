"""All that a training run needs to carry on after a kill, in one file."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from lexgraft.training.optimiser import Optimiser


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
