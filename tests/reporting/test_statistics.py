import math

import numpy as np
import pytest
from scipy import stats

from lexgraft.reporting.plots import tokens_to_reach
from lexgraft.reporting.statistics import estimate, holm, paired_difference


@pytest.mark.parametrize("count", [3, 4, 10, 50])
def test_intervals_and_paired_tests_match_scipy(count):
    first, second = np.random.default_rng(count).normal([[1], [0]], 1, (2, count))
    mean = estimate(list(first))
    interval = stats.t.interval(0.95, count - 1, first.mean(), stats.sem(first))
    assert (mean.low, mean.high) == pytest.approx(interval)
    # Pairing goes by seed, not by position.
    difference = paired_difference(dict(enumerate(first)), dict([*enumerate(second)][::-1]))
    test = stats.ttest_rel(first, second)
    assert difference.p == pytest.approx(test.pvalue)
    assert (difference.low, difference.high) == pytest.approx(tuple(test.confidence_interval()))


def test_a_baseline_without_a_seed_is_a_constant():
    difference = paired_difference({0: 3.0, 1: 4.5, 2: 4.0}, {None: 2.0})
    assert difference.count == 3
    assert difference.p == pytest.approx(stats.ttest_1samp([3, 4.5, 4], 2).pvalue)


def test_only_shared_seeds_are_paired():
    assert paired_difference({0: 1.0, 1: 5.0}, {1: 2.0, 2: 9.0}).mean == 3
    assert paired_difference({0: 1.0}, {1: 2.0}) is None


@pytest.mark.parametrize("values", [[1.0], [1.0, 1.01], [0.1, 0.1, 0.1], [1.0, 2.0, math.inf]])
def test_no_test_without_three_seeds_that_vary(values):
    assert math.isnan(estimate(values).p)


def test_holm_follows_its_definition_and_skips_what_was_not_tested():
    p_values = np.random.default_rng(0).uniform(0, 0.3, 9)
    ordered = sorted(p_values)
    expected = [
        min(1, max((9 - rank) * other for rank, other in enumerate(ordered) if other <= p))
        for p in p_values
    ]
    assert holm([math.nan, *p_values]) == pytest.approx([math.nan, *expected], nan_ok=True)


def test_tokens_to_reach_takes_the_first_crossing():
    steps, losses = [0, 100, 200, 300, 400], [8.0, 6.0, 4.0, 5.5, 3.0]
    assert [tokens_to_reach(steps, losses, loss) for loss in (9, 5, 3)] == [0, 150, 400]
