"""Word alignment, and the pairs that are held out of it."""

import itertools
import random

import numpy as np
import pyarrow as pa
import pytest

from grafting import cipher
from lexgraft.alignment import hmm, translations
from lexgraft.alignment.held_out import hold_out
from lexgraft.alignment.translations import Translations, learn_translations
from lexgraft.alignment.words import split_l1

NOTHING = cipher.table([])


def best(pairs, entries=NOTHING):
    return dict(learn_translations(cipher.table(pairs), entries).likeliest())


def test_the_hmms_posteriors_are_those_of_summing_over_every_alignment():
    rng, steps, size = np.random.default_rng(0), 4, 3
    scores, null = rng.random((steps, size, 1), np.float32), rng.random((steps, 1), np.float32)
    jumps = rng.random(2 * hmm.LONGEST_JUMP + 1)
    expected, total = np.zeros((steps, size)), 0.0
    for path in itertools.product([None, *range(size)], repeat=steps):
        probability, at = 1.0, 0
        for step, to in enumerate(path):
            if to is None:
                probability *= null[step, 0]
                continue
            onward = jumps[hmm.LONGEST_JUMP - at :][:size]
            probability *= onward[to] / onward.sum() * scores[step, to, 0]
            at = to
        total += probability
        for step, to in enumerate(path):
            if to is not None:
                expected[step, to] += probability
    found = hmm._hmm(scores, null, jumps, np.zeros_like(jumps))
    assert found[..., 0] == pytest.approx(expected / total, rel=1e-4)


@pytest.mark.parametrize("words", [cipher.CIPHER, cipher.HAN, cipher.THAI])
def test_every_word_finds_its_translation_with_spaces_or_without(words):
    # The list tells where words end, and gives each the wrong meaning.
    wrong = cipher.table([("thing", word) for word in words.values()])
    found = best(cipher.pairs(300, words), wrong)
    assert {word: found[words[word]] for word in cipher.ENGLISH} == {w: w for w in cipher.ENGLISH}


def test_a_corpus_that_is_too_large_keeps_the_pairs_of_rare_words(monkeypatch):
    monkeypatch.setattr(translations, "MOST_CELLS", 10_000)
    rare = [(f"{l1} telephone", f"{l2} puhelin") for l1, l2 in cipher.pairs(3, seed=1)]
    assert best(cipher.pairs(2000) + rare)["puhelin"] == "telephone"


def test_a_capital_that_only_opens_a_sentence_makes_no_new_word():
    pairs = [(l1[0].upper() + l1[1:], l2[0].upper() + l2[1:]) for l1, l2 in cipher.pairs(200)]
    found = best(pairs)
    assert found[cipher.CIPHER["cat"]] == "cat"
    assert found["Maria"] == "Maria"
    assert cipher.CIPHER["cat"].capitalize() not in found


def test_contractions_are_written_out():
    assert split_l1(["won’t", "She's", "Tom's"]) == [
        ["will", "not"],
        ["She", "is"],
        ["Tom", "'", "s"],
    ]


def test_weights_choose_among_listed_translations():
    entries = cipher.table([("jack", "gato"), ("cat", "gato"), ("jack", "sota")])
    for weights, wanted in ([1.0, 50.0, 1.0], "cat"), ([50.0, 1.0, 1.0], "jack"):
        assert best([], entries.append_column("weight", pa.array(weights)))["gato"] == wanted


def test_simplified_chinese_serves_traditional():
    assert best([], cipher.table([("language", "语言"), ("horse", "马")]))["語言"] == "language"


def test_a_table_is_read_back_as_it_was_saved(tmp_path):
    table = learn_translations(cipher.table(cipher.pairs(50)), cipher.table([("phone", "puhelin")]))
    table.save(tmp_path)
    assert Translations.load(tmp_path).likeliest() == table.likeliest()


def test_held_out_pairs_come_from_every_corpus_in_any_order_and_leave_no_copy():
    large, small = cipher.pairs(3000), cipher.pairs(150, cipher.HAN, seed=1)
    large += [(l1, l2.upper() + "!") for l1, l2 in large] + [(l1, "vielä") for l1, _ in large]
    learned, held = hold_out([cipher.table(large), cipher.table(small)])
    held = held.to_pydict()
    assert len(held["l2"]) == 200
    assert len({*held["l2"]} & {l2 for _, l2 in small}) == 100
    assert {*held["l1"]}.isdisjoint(learned["l1"].to_pylist())
    plain = [
        {s.lower().strip("!") for s in side} for side in (held["l2"], learned["l2"].to_pylist())
    ]
    assert plain[0].isdisjoint(plain[1])
    random.Random(0).shuffle(large)
    assert hold_out([cipher.table(large), cipher.table(small)])[1]["l1"].to_pylist() == held["l1"]
