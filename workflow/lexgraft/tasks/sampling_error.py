"""How much a score depends on which examples the test set happens to have."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import stdtrit

from lexgraft.tasks.base import Columns, Scores

BLOCKS, FEWEST_EXAMPLES = 40, 10


def jackknifed(
    score: Callable[[Columns, list[Any]], Scores], metric: str, data: Columns, predicted: list[Any]
) -> np.ndarray:
    """The score without each of several blocks of examples in turn.

    A block is a run of neighbours, since these often share a document or a premise.
    """
    edges = np.linspace(0, len(predicted), 1 + min(BLOCKS, len(predicted))).astype(int)
    values = []
    for start, end in pairwise(edges):
        rest = {name: cells[:start] + cells[end:] for name, cells in data.items()}
        scores = score(rest, predicted[:start] + predicted[end:])
        values.append(scores[metric][0] if scores else np.nan)
    return np.array(values)


def margin(jackknifed: np.ndarray) -> float:
    """Half of the 95% interval. It also serves the difference of two systems' jackknifed scores."""
    freedom = len(jackknifed) - 1
    return float(stdtrit(freedom, 0.975) * np.sqrt(freedom * jackknifed.var()))
