import itertools
import random
from collections import Counter

import numpy as np
import pytest

from generators.helpers import fits, loops, same_distribution, sample, settings_from, write_treebank
from lexgraft.data.generators import structures
from lexgraft.data.generators.artificial import ArtificialLanguage

PAIRED = ["nesting", "flat", "dyck", "shuffle-dyck", "crossing", "mixed", "bounded-shuffle", "copy"]
CLOSED = ["nesting", "flat", "bounded-shuffle", "copy"]
DISTRIBUTIONS = ["uniform", "zipf", "log-linear"]


def plain_sample(count, plain, lengths, types, **options):
    rng = random.Random(0)
    draw = loops.zipf(rng, types)
    rows = (plain(rng, rng.choice(lengths), draw, **options) for _ in range(count))
    return [tuple(pair + types * is_tail for pair, is_tail in row) for row in rows]


def is_nested(sentence, types):
    stack = []
    for token in sentence:
        if token < types:
            stack.append(token)
        elif not stack or stack.pop() != token - types:
            return False
    return True


def depths(sentence, types):
    return list(itertools.accumulate(1 if token < types else -1 for token in sentence))


@pytest.mark.parametrize(
    ("generator", "options"),
    [
        ("nesting", {}),
        ("nesting", {"open_probability": 0.7}),
        ("flat", {}),
        ("dyck", {"max_depth": 2}),
        ("dyck", {"max_depth": None, "open_probability": 0.6}),
        ("shuffle-dyck", {}),
        ("shuffle-dyck", {"max_depth": 3, "open_probability": 0.9}),
        ("bounded-shuffle", {"span": 4}),
        ("bounded-shuffle", {"span": 128}),
        ("copy", {}),
        ("copy", {"block": 2}),
    ],
)
def test_whole_sentences_are_distributed_as_in_the_plain_algorithm(generator, options):
    # From 4 to 6 tokens, where pairs are closed, means 4 or 6 equally often.
    lengths = [4, 6] if generator in CLOSED else [4, 5, 6]
    settings = {"vocab_size": 4, "lengths": {"min": 4, "max": 6}, "pairs": "distinct"}
    ours = sample(10_000, generator=generator, **settings, **options)
    plain = getattr(loops, generator.replace("-", "_"))
    assert same_distribution(ours, plain_sample(10_000, plain, lengths, 2, **options))


@pytest.mark.parametrize(
    ("generator", "plain"),
    [("flat", loops.bounded_shuffle), ("nesting", loops.flat), ("shuffle-dyck", loops.dyck)],
)
def test_the_comparison_tells_similar_languages_apart(generator, plain):
    ours = sample(10_000, generator=generator, vocab_size=4, lengths=6)
    assert not same_distribution(ours, plain_sample(10_000, plain, [6], 2))


@pytest.mark.parametrize(
    ("generator", "options"),
    [
        ("crossing", {}),
        ("crossing", {"max_shift": 0}),
        ("crossing", {"max_shift": 1}),
        ("mixed", {"crossing_probability": 0.4, "open_probability": 0.3}),
    ],
)
def test_crossing_pairs_follow_the_treebank_as_in_the_plain_algorithm(tmp_path, generator, options):
    treebank = write_treebank(tmp_path / "a.conllu", [0, 1, 1, 1, 1], [4, 4, 5, 0, 4])
    distance = loops.weighted(random.Random(1), [0, 2, 3, 2, 1])
    settings = {"vocab_size": 4, "lengths": {"min": 5, "max": 7}, "treebank": treebank}
    ours = sample(20_000, generator=generator, **settings, **options)
    plain = plain_sample(20_000, loops.crossing, [5, 6, 7], 2, distance=distance, **options)
    assert same_distribution(ours, plain)


def test_without_a_treebank_crossing_pairs_aim_for_the_distances_of_nested_ones():
    rng, ids = random.Random(0), itertools.count()
    plain = []
    for _ in range(200):
        opened = {}
        for place, (pair, is_tail) in enumerate(loops.dyck(rng, 512, ids.__next__, 0.49, None)):
            opened.setdefault(pair, place)
            plain += [place - opened[pair]] * is_tail
    language = ArtificialLanguage(settings_from({"generator": "crossing"}), {})
    ours = language.distances.draw(np.random.default_rng(0), 50_000)
    for limit in (1, 3, 9, 99):
        share = sum(distance <= limit for distance in plain) / len(plain)
        assert np.mean(ours <= limit) == pytest.approx(share, abs=0.015)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize("generator", PAIRED)
def test_every_tail_closes_an_open_head(generator, distribution):
    settings = {"vocab_size": 200, "distribution": distribution, "pairs": "distinct"}
    rows = sample(150, generator=generator, **settings)
    for sentence in rows:
        unclosed = Counter()
        for token in sentence:
            assert 0 <= token < 200
            unclosed[token % 100] += 1 if token < 100 else -1
            assert unclosed[token % 100] >= 0
        assert generator not in CLOSED or unclosed.total() == 0
    assert all(is_nested(row, 100) for row in rows) == (generator in ("nesting", "dyck"))


@pytest.mark.parametrize("generator", PAIRED)
def test_identical_pairs_are_the_distinct_ones_with_one_token_for_both_ends(generator):
    distinct = sample(100, generator=generator, vocab_size=100, pairs="distinct")
    identical = sample(100, generator=generator, vocab_size=50, pairs="identical")
    assert identical == [tuple(token % 50 for token in row) for row in distinct]


@pytest.mark.parametrize("generator", ["dyck", "shuffle-dyck"])
def test_dyck_reaches_its_depth_and_no_more(generator):
    rows = sample(50, generator=generator, vocab_size=128, lengths=200, max_depth=5)
    assert max(max(depths(row, 64)) for row in rows) == 5


def test_shuffled_dyck_is_the_same_when_its_table_is_compacted(monkeypatch):
    direct = sample(200, generator="shuffle-dyck", vocab_size=40)
    monkeypatch.setattr(structures, "_LARGEST_TABLE", 0)
    assert sample(200, generator="shuffle-dyck", vocab_size=40) == direct


def test_a_mix_without_crossing_is_nested():
    rows = sample(200, generator="mixed", vocab_size=200, crossing_probability=0)
    assert all(is_nested(row, 100) for row in rows)


def test_copy_repeats_its_first_half_by_default():
    rows = sample(200, generator="copy")
    assert all(row[: len(row) // 2] * 2 == row for row in rows)


def test_shuffled_runs_are_uniform_permutations_of_consecutive_ids():
    rows = sample(2000, generator="shuffled-runs", vocab_size=10, span=3, lengths=8)
    runs = [row[start : start + 3] for row in rows for start in (0, 3)]
    orders = list(itertools.permutations(range(3)))
    assert fits([orders.index(tuple(token - min(run) for token in run)) for run in runs], [1] * 6)
    assert fits([min(run) for run in runs], [1] * 8)
    assert all(abs(row[6] - row[7]) == 1 for row in rows)


@pytest.mark.parametrize("generator", PAIRED)
def test_the_shortest_sentences_and_the_smallest_vocabulary(generator):
    rows = sample(3, generator=generator, vocab_size=2, lengths=1, pairs="distinct")
    assert rows == [(0, 1) if generator in CLOSED else (0,)] * 3
