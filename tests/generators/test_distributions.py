import random

import numpy as np
import pyarrow as pa
import pytest

from generators.helpers import fits, loops, same_distribution, sample
from lexgraft.data.generators.artificial import WIKIPEDIA
from lexgraft.data.generators.chunks import stream
from lexgraft.data.generators.distributions import Weighted
from lexgraft.data.token_ids import write_ids

RANKS = np.arange(1, 51)


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({"generator": "uniform"}, np.ones(50)),
        ({"generator": "zipf"}, 1 / RANKS),
        ({"generator": "zipf", "zipf_offset": 2.7}, 1 / (RANKS + 2.7)),
        ({"generator": "zipf", "zipf_exponent": 1.5}, RANKS**-1.5),
    ],
)
def test_tokens_have_their_distribution(settings, weights):
    assert fits(np.concatenate(sample(3000, vocab_size=50, **settings)), weights)


@pytest.mark.parametrize("seed", range(5))
def test_weighted_draws_are_those_of_numpy(seed):
    rng = np.random.default_rng(seed)
    size = 10**seed
    weights = rng.random(size) ** 20 * (rng.random(size) < 0.7)
    weights[size // 2] = 1
    expected = np.random.default_rng(0).choice(size, 20_000, p=weights / weights.sum())
    assert np.array_equal(Weighted(weights).draw(np.random.default_rng(0), 20_000), expected)


def test_zipf_tokens_are_independent_of_their_neighbours():
    rows = np.array(sample(20_000, generator="zipf", vocab_size=4, lengths=2))
    assert fits(4 * rows[:, 0] + rows[:, 1], np.outer(1 / RANKS[:4], 1 / RANKS[:4]).ravel())


def test_pairs_are_zipfian_by_default():
    tokens = np.concatenate(sample(3000, generator="nesting", vocab_size=100))
    assert fits(tokens[tokens < 50], 1 / RANKS)


@pytest.mark.parametrize("structure", [None, "nesting"])
def test_log_linear_sentences_each_have_a_topic_of_their_own(structure):
    vectors = stream("language", 0).standard_normal((10, 5)).T.tolist()
    rng = random.Random(0)
    topics = (loops.log_linear(rng, vectors) for _ in range(6000))
    plain = [(draw(), draw(), draw()) for draw in topics]
    if structure:
        settings = {"distribution": "log-linear", "vocab_size": 10, "lengths": 6}
        rows = sample(6000, generator=structure, **settings)
        ours = [tuple(token for token in row if token < 5) for row in rows]
    else:
        ours = sample(6000, generator="log-linear", vocab_size=5, lengths=3)
    assert same_distribution(ours, plain)
    firsts = np.array(ours)[:, 0]
    same_as_next = np.mean(firsts[1:] == firsts[:-1])
    assert same_as_next == pytest.approx(np.sum((np.bincount(firsts) / 6000) ** 2), abs=0.03)


def test_the_published_histogram_has_its_published_moments():
    lengths = np.repeat(np.arange(len(WIKIPEDIA)), WIKIPEDIA)
    assert (len(lengths), lengths.min(), lengths.max()) == (10_000, 6, 60)
    assert (round(lengths.mean(), 2), round(lengths.std(), 2)) == (22.71, 11.68)


def test_lengths_follow_the_published_histogram():
    assert fits([len(row) for row in sample(20_000, generator="uniform")], WIKIPEDIA)


def test_closed_pairs_get_one_more_pair_half_of_the_time():
    weights = np.zeros(63)
    for length, count in enumerate(WIKIPEDIA):
        weights[[length // 2 * 2, length // 2 * 2 + 2]] += count
    assert fits([len(row) for row in sample(20_000, generator="nesting")], weights)


def test_lengths_and_frequencies_follow_another_language(tmp_path):
    unknown = 3
    other = [[7, 7, 7], [], [7, 5, 7], [unknown] * 4 + [6, 7, 5]]
    write_ids(tmp_path, "train", [pa.array(other)], 8)
    inputs = {"lengths": tmp_path, "frequencies": tmp_path}
    rows = sample(3000, inputs, generator="unigram", vocab_size=2, lengths="x", frequencies="x")
    assert fits([len(row) for row in rows], [0, 0, 0, 2, 0, 0, 0, 1])
    assert fits(np.concatenate(rows), [6, 2])
