"""Spellings, word lists and vectors, carried over to the tokens of small tokenizers."""

from types import SimpleNamespace

import numpy as np
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from lexgraft.data.static_vectors import StaticVectors, unit
from lexgraft.initialisers.neighbours import nearest, nearest_shared
from lexgraft.initialisers.similarity import spelling_similarity
from lexgraft.initialisers.spelling import shared_tokens
from lexgraft.initialisers.token_vectors import token_vectors
from lexgraft.initialisers.word_lists import numbered_pairs, translations
from lexgraft.initialisers.word_vectors import WordVectors
from lexgraft.models.vocabulary import Vocabulary


def numbered(tokens):
    return {token: number for number, token in enumerate(["[UNK]", *tokens.split()])}


def wordpiece(tokens, uncased=False):
    tokenizer = Tokenizer(models.WordPiece(numbered(tokens)))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=uncased)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return Vocabulary(tokenizer, {"unk": 0})


def marked(tokens, splitter):
    tokenizer = Tokenizer(models.BPE(numbered(tokens), [], unk_token="[UNK]"))
    tokenizer.pre_tokenizer = splitter
    return Vocabulary(tokenizer, {"unk": 0})


@pytest.mark.parametrize(
    ("old", "expected"),
    [
        (wordpiece("sol ##sol cafe ,", uncased=True), ["sol", "##sol", "cafe", ","]),
        (
            marked("sol Ġsol Ġcafe ĠCafÃ© Ġ, , a Ġ", pre_tokenizers.ByteLevel()),
            ["Ġsol", "sol", "ĠCafÃ©", ","],
        ),
        (
            marked("sol ▁sol ▁café , ▁, a ▁", pre_tokenizers.Metaspace()),
            ["▁sol", "sol", "▁café", ","],
        ),
    ],
)
def test_tokens_spelt_alike_are_found_under_any_marks(old, expected):
    shared = shared_tokens(wordpiece("sol ##sol Café , luna"), old)
    found = {token: old.tokenizer.id_to_token(match) for token, match in shared.items()}
    assert found == dict(enumerate(expected, 1))


def test_long_cognates_are_alike_and_short_lookalikes_are_not():
    likeness = spelling_similarity(["atención", "me", "perro"], ["attention", "me", "house"])
    assert likeness[0, 0] > 0.3
    assert np.sort(likeness.ravel())[-2] < 0.05


def test_a_listed_token_gets_its_translations_the_commoner_counting_more():
    new, old = wordpiece("casa Casa perro gato ##s"), wordpiece("house home Home dog ##gy")
    listed = [("house", "casa"), ("home", "casa"), ("doggy", "perro"), ("cat", "gato")]
    weighted = translations({("house", "casa"): 1, ("home", "casa"): 3}, new, old, (6, 6))
    assert weighted.toarray()[1] == pytest.approx([0, 0.25, 0.75, 0, 0, 0])
    rows = translations(dict.fromkeys([*listed, ("dog", "perros")], 1), new, old, (6, 6)).toarray()
    assert rows[1] == pytest.approx([0, 0.6, 0.4, 0, 0, 0])
    assert list(rows[2]) == pytest.approx([0, 0, 0, 1, 0, 0])
    assert list(rows[3].nonzero()[0]) == [4, 5]
    assert not rows[[0, 4, 5]].any()


def test_listed_pairs_are_numbered_in_both_cases():
    listed = [("house", "casa"), ("dog", "perro"), ("house", "casa")]
    pairs = numbered_pairs(listed, ["Casa", "perro", "casa"], ["house", "House"])
    assert pairs.tolist() == [[0, 1], [2, 0]]


def tokens_of(tokens, words, vectors, counts):
    vocabulary = wordpiece(tokens)
    counted = WordVectors(words.split(), np.float32(vectors), np.array(counts), None, None)
    return token_vectors(
        counted, SimpleNamespace(vocabulary=vocabulary, rows=[0] * vocabulary.size)
    )


def test_a_tokens_vector_is_the_mean_over_the_words_it_stands_in():
    tokens = tokens_of("cat ##s dog", "cat cats bird", np.eye(3), [30, 40, 9])
    assert list(tokens.counts) == [0, 70, 40, 0]
    assert tokens.vectors == pytest.approx(np.array([[0] * 3, [0.6, 0.8, 0], [0, 1, 0], [0] * 3]))
    assert tokens.traits[1:3, :2] == pytest.approx(np.array([[1, 3 / 7], [0, 1]]))


def test_wechsels_weights_are_a_softmax_over_the_ten_nearest():
    vectors = unit(np.random.default_rng(0).standard_normal((16, 4)))
    letters = " ".join("abcdefghijklmno")
    old = tokens_of(letters, letters, vectors[1:], [10] * 15)
    weights = nearest(tokens_of("z", "z", vectors[:1], [1]), old, like_for_like=False).toarray()
    cosines = vectors[1:] @ vectors[0]
    expected = np.exp(cosines / 0.1) * (cosines >= np.sort(cosines)[-10])
    assert weights[1, 1:] == pytest.approx(expected / expected.sum(), rel=1e-4)


def test_a_words_ending_is_matched_with_an_ending_only_like_for_like():
    old = tokens_of("cat ##s dog", "cats dog", [[0.8, 0.6], [1, 0]], [10, 10])
    new = tokens_of("gato ##s", "gatos", [[1, 0]], [10])
    assert [nearest(new, old, alike).toarray()[2].argmax() for alike in (False, True)] == [3, 2]


def test_focus_mixes_only_frequent_shared_tokens():
    vectors = np.float32([[1, 0], [0, 1], [0.8, 0.6], [0.8, 0.6]])
    trained = StaticVectors(np.arange(4), vectors, np.array([50, 50, 50, 9]))
    weights = nearest_shared(trained, {0: 2, 1: 0, 3: 1}, (4, 3)).toarray()
    assert weights[2:] == pytest.approx(np.array([[0.4, 0, 0.6], [0, 0, 0]]))
