"""Places in sentences that are stored end to end."""

import numpy as np


def starts_of(lengths: np.ndarray) -> np.ndarray:
    return np.cumsum(lengths) - lengths


def positions_in(lengths: np.ndarray) -> np.ndarray:
    """Each token's position within its sentence."""
    return np.arange(lengths.sum()) - np.repeat(starts_of(lengths), lengths)
