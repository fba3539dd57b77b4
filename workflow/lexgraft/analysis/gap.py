"""How far apart two languages lie in a layer. Row i of each matrix is the same sentence."""

import torch
from torch import Tensor

from lexgraft.tasks.retrieval import centred_units, nearest


def gap(ours: Tensor, theirs: Tensor) -> dict[str, float]:
    found = nearest(centred_units(ours), centred_units(theirs))
    spread = (ours.var(0, correction=0).sum() + theirs.var(0, correction=0).sum()) / 2
    return {
        "cka": linear_cka(ours, theirs),
        "retrieval": sum(row == match for row, match in enumerate(found)) / len(found),
        # The other two are blind to a shift of one whole language.
        "shift": float((ours.mean(0) - theirs.mean(0)).norm() / spread.sqrt()),
    }


def linear_cka(first: Tensor, second: Tensor) -> float:
    x, y = (vectors.double() - vectors.double().mean(0) for vectors in (first, second))
    return float((x.T @ y).norm() ** 2 / ((x.T @ x).norm() * (y.T @ y).norm()))


def plane(vectors: Tensor) -> Tensor:
    """Each vector on the first two principal components, in units of the whole spread."""
    centred = vectors - vectors.mean(0)
    axes = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)[:, :2]
    return centred @ axes / centred.square().sum(1).mean().sqrt()
