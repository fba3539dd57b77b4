"""Means, intervals and tests over seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
MIN_SEEDS = 3
"""Two seeds estimate a spread too poorly to rest a claim on."""

Samples = dict[int | None, float]
"""One value per seed. The key None holds a value that no seed affects."""


@dataclass(frozen=True)
class Estimate:
    mean: float
    count: int
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    """Two-sided, of a true mean of zero. NaN where the seeds allow no test."""


def estimate(values: Sequence[float]) -> Estimate:
    """The mean with Student's t interval."""
    count, mean = len(values), sum(values) / len(values)
    if count < 2 or not math.isfinite(mean):
        return Estimate(mean, count)
    error = float(np.std(values, ddof=1)) / math.sqrt(count)
    margin = error * float(stdtrit(count - 1, 1 - ALPHA / 2))
    # Equal values would give p = 0, though they only show that the seed changes nothing.
    testable = count >= MIN_SEEDS and error > 1e-12 * abs(mean)
    p = 2 * float(stdtr(count - 1, -abs(mean / error))) if testable else math.nan
    return Estimate(mean, count, mean - margin, mean + margin, p)


def paired_difference(first: Samples, second: Samples) -> Estimate | None:
    """`first - second` on the seeds that both have."""
    seeds = [seed for seed in first | second if _covers(first, seed) and _covers(second, seed)]
    if len(seeds) > 1 and None in seeds:
        seeds.remove(None)
    differences = [_at(first, seed) - _at(second, seed) for seed in seeds]
    return estimate(differences) if differences else None


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction. A NaN is no test, and does not count as one."""
    tested = sorted((p, index) for index, p in enumerate(p_values) if not math.isnan(p))
    corrected, floor = [math.nan] * len(p_values), 0.0
    for rank, (p, index) in enumerate(tested):
        floor = corrected[index] = min(1.0, max(floor, p * (len(tested) - rank)))
    return corrected


def correlations(x: Sequence[float], y: Sequence[float]) -> tuple[float, float, float]:
    """Pearson's r, its two-sided p, and Spearman's ρ. NaN if either side is constant."""
    # Imported here, as it takes longer to load than a small report takes to write.
    from scipy.stats import pearsonr, spearmanr

    if len(set(x)) < 2 or len(set(y)) < 2:
        return math.nan, math.nan, math.nan
    return *pearsonr(x, y), spearmanr(x, y).statistic


def _covers(samples: Samples, seed: int | None) -> bool:
    return seed in samples or None in samples


def _at(samples: Samples, seed: int | None) -> float:
    return samples[seed] if seed in samples else samples[None]
