"""Language modelling in both directions, from the batches of causal language modelling."""

import torch
from torch import Tensor
from torch.nn import functional

from lexgraft.models.model import Model
from lexgraft.training.batching import IGNORE, Batch


def both_directions(model: Model, batch: Batch) -> tuple[Tensor, Tensor]:
    """The states that predict each next and each previous token, and those tokens."""
    ids, targets, positions = batch["ids"], batch["targets"], batch["positions"]
    # The last target is no input of a causal model, and the first input of the backward one.
    whole = torch.cat([ids[:, :1], targets.clamp(min=0)], dim=1)
    mask = functional.pad(targets != IGNORE, (1, 0), value=True)
    ahead, back = model.hidden(whole, mask).chunk(2, dim=2)
    states = [
        part.flatten(0, 1).index_select(0, positions) for part in (ahead[:, :-1], back[:, 1:])
    ]
    return torch.cat(states), torch.cat([batch["wanted"], ids.flatten()[positions]])
