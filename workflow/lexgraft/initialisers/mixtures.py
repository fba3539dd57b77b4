"""Every start but `random` makes a new token's row a weighted mean of the old language's rows."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

type Mixture = sparse.csr_array
"""[new token, old token]. A row sums to 1, or to 0 where nothing is known of the token."""
Shape = tuple[int, int]


def mixture(new: np.ndarray, old: np.ndarray, weights: np.ndarray, shape: Shape) -> Mixture:
    """From pairs of tokens and their weights, on any scale."""
    places = np.asarray(new, np.int64).ravel(), np.asarray(old, np.int64).ravel()
    return shares(sparse.csr_array((np.ravel(weights).astype(np.float32), places), shape=shape))


def copies(shared: dict[int, int], shape: Shape) -> Mixture:
    return mixture(np.array([*shared]), np.array([*shared.values()]), np.ones(len(shared)), shape)


def one_hot(columns: Sequence[int] | np.ndarray, width: int) -> sparse.csr_array:
    places = np.arange(len(columns)), np.asarray(columns, np.int64)
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, places), shape=(len(columns), width))


def shares(weights: sparse.csr_array) -> Mixture:
    return scaled(weights, 1 / weights.sum(1).clip(1e-30))


def scaled(weights: sparse.csr_array, by_row: np.ndarray) -> sparse.csr_array:
    return sparse.diags_array(by_row.astype(np.float32)) @ weights


def is_known(weights: Mixture) -> np.ndarray:
    return np.asarray(weights.sum(1) > 0)


def laid_over(upper: Mixture, lower: Mixture, trust: np.ndarray | float = 1) -> Mixture:
    """`upper` to the degree of `trust` where both know a token, and else the one that does."""
    share = is_known(upper) * np.where(is_known(lower), trust, 1)
    return scaled(upper, share) + scaled(lower, 1 - share)


def extended(weights: Mixture, ids: np.ndarray, size: int) -> Mixture:
    """The tokens `ids` are the rows of `weights`, and every other is the old token of its id."""
    size = max(size, weights.shape[1])
    kept = sparse.eye_array(size, weights.shape[1], format="csr", dtype=np.float32)
    return laid_over((one_hot(ids, size).T @ weights).tocsr(), kept)


def sparsemax(scores: Tensor) -> Tensor:
    """Each row's nearest point among the distributions (Martins and Astudillo 2016)."""
    sums = scores.sort(descending=True).values.cumsum(1)
    threshold = ((sums - 1) / torch.arange(1, scores.shape[1] + 1)).amax(1, keepdim=True)
    return (scores - threshold).clamp(min=0)
