"""Static vectors and their mapping, against definitions and planted answers."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from scipy import sparse
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import brentq

from lexgraft.config.generators import Grammar
from lexgraft.data.generators.grammar import GrammarLanguage, dictionary
from lexgraft.data.samples import BREAK, sample_words
from lexgraft.data.static_vectors import ppmi, static_vectors
from lexgraft.initialisers.decipherment import decipher
from lexgraft.initialisers.graft_check import wins
from lexgraft.initialisers.mapping import csls, nearest_words, procrustes, self_learned
from lexgraft.initialisers.mixtures import copies, laid_over, mixture, sparsemax
from lexgraft.initialisers.word_vectors import WordVectors


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_ppmi_follows_its_definition(rng):
    counts = rng.poisson(2, (5, 7)).astype(np.float32)
    context = counts.sum(0) ** 0.75 / (counts.sum(0) ** 0.75).sum()
    expected = [
        [max(0, math.log(n / row.sum() / context[j])) if n else 0 for j, n in enumerate(row)]
        for row in counts
    ]
    assert ppmi(sparse.csr_array(counts)).toarray() == pytest.approx(np.array(expected), abs=1e-5)


def test_words_are_split_as_tokenizers_split_them(tmp_path):
    text = pa.table({"text": ["Sol, cafe\u0301", "\u200b", "京都 Sol,"]})
    pq.write_table(text, tmp_path / "train.parquet")
    words, ids = sample_words(tmp_path)
    assert " ".join([*words, "|"][i] for i in ids) == "Sol , café | | 京 都 Sol , |"


def test_types_that_fill_one_slot_get_the_nearest_vectors(rng):
    slots = 10 * np.arange(3) + rng.integers(10, size=(3000, 3))
    ids = np.column_stack([slots, np.full(3000, BREAK)]).ravel()
    trained = static_vectors(ids, 35, rng)
    assert sorted(trained.tokens) == list(range(30))
    assert list(trained.counts) == sorted(np.bincount(slots.ravel()), reverse=True)
    similarity = trained.vectors @ trained.vectors.T
    same = trained.tokens[:, None] // 10 == trained.tokens // 10
    assert similarity[same].min() > similarity[~same].max() + 0.5


def test_bigrams_count_pairs_of_groups_and_survive_a_file(rng, tmp_path):
    ids = np.array([1, 0, 1, BREAK, 1, 0, 2, BREAK])
    WordVectors.train(["b", "a", "c"], ids, rng).save(tmp_path)
    loaded = WordVectors.load(tmp_path)
    assert (loaded.words, list(loaded.counts)) == (["a", "b", "c"], [3, 2, 1])
    following = {(i, j): n for (i, j), n in np.ndenumerate(loaded.bigrams[0]) if n}
    assert following == {(0, 1): 2, (1, 0): 1, (1, 2): 1, (0, 4): 1, (2, 4): 1, (4, 0): 2}


def test_procrustes_agrees_with_scipy(rng):
    new, old = rng.standard_normal((2, 30, 6))
    rotation = procrustes(torch.tensor(new), torch.tensor(old)).numpy()
    assert rotation == pytest.approx(orthogonal_procrustes(new, old)[0])


def test_csls_follows_its_definition(rng):
    cosines = rng.random((14, 12))
    rows, columns = np.sort(cosines)[:, -10:].mean(1), np.sort(cosines, 0)[-10:].mean(0)
    expected = 2 * cosines - rows[:, None] - columns
    assert 2 * csls(torch.tensor(cosines)).numpy() == pytest.approx(expected)


def test_sparsemax_cuts_at_the_level_that_leaves_a_sum_of_one(rng):
    for scores in rng.standard_normal((5, 9)):
        level = brentq(lambda cut, row: (row - cut).clip(0).sum() - 1, -10, 10, args=(scores,))
        found = sparsemax(torch.tensor(scores[None]))[0].numpy()
        assert found == pytest.approx((scores - level).clip(0))


def test_a_layer_has_its_trust_only_where_both_know_a_token():
    upper = mixture([0, 0, 1], [0, 1, 0], [3, 1, 5], (4, 3))
    rows = laid_over(upper, copies({0: 2, 2: 2}, (4, 3)), 0.8).toarray()
    assert rows == pytest.approx(np.array([[0.6, 0.2, 0.2], [1, 0, 0], [0, 0, 1], [0, 0, 0]]))


def test_wins_count_the_contexts_that_a_gloss_fits_worse(rng):
    scores = rng.integers(4, size=(6, 6)) + np.eye(6)
    won = [
        (scores[own, own] > scores[other, own]) + (scores[own, own] == scores[other, own]) / 2
        for own in range(6)
        for other in set(range(6)) - {own}
    ]
    assert wins(torch.tensor(scores)) == pytest.approx(np.mean(won))


def test_a_substitution_cipher_is_solved_from_a_hint_that_is_mostly_wrong(rng):
    size = 30
    steps = rng.dirichlet(np.full(size + 1, 0.1), size + 1)
    shares = np.linalg.matrix_power(steps, 200)[0, :, None]
    plain = np.stack([shares * steps, shares * (steps @ steps)])
    secret = np.append(rng.permutation(size), size)
    hint = 0.1 * (np.eye(size)[secret[:-1]] + rng.standard_normal((size, size)))
    assert (hint.argmax(1) == secret[:-1]).mean() < 0.4
    arrays = hint, plain[:, secret][:, :, secret], plain
    key = decipher(*(torch.tensor(array).float() for array in arrays))
    assert (key.argmax(1).numpy() == secret).mean() > 0.9


def counted(settings, rng):
    language = GrammarLanguage(settings)
    chunks = language.chunks("train", 20_000)
    ids = [np.insert(ids, np.cumsum(lengths), BREAK) for lengths, ids in chunks]
    return WordVectors.train(language.words, np.concatenate(ids), rng)


def test_self_learning_translates_words_that_are_not_spelt_alike(rng):
    sisters = [Grammar(generator="grammar", seed=seed, vocab_size=300) for seed in (1, 2)]
    new, old = (counted(sister, rng) for sister in sisters)
    turned, key = self_learned(new, old)
    found, truth = nearest_words(turned, old, key), dictionary(*sisters)
    right = [found[word] == truth[word] for word in new.words[:150] if word != truth[word]]
    assert len(right) > 100
    assert np.mean(right) > 0.7
