"""Metrics against seqeval, scikit-learn and their definitions; trees against a full search."""

import itertools
import random

import numpy as np
import pytest
import seqeval.metrics
import sklearn.metrics

from lexgraft.config.finetuning import TaskSpec
from lexgraft.tasks.metrics import accuracy, label_f1, span_f1
from lexgraft.tasks.types.parsing import Parsing, best_tree
from lexgraft.tasks.types.qa import Answering, character_f1, exact_match, word_f1
from lexgraft.tasks.types.tagging import Tagging


@pytest.mark.parametrize("marks", ["BI", "I", "BIES"])
def test_span_f1_is_seqevals_even_for_broken_sequences(marks):
    rng = random.Random(0)
    tags = ["O", "O", *(f"{mark}-{kind}" for mark in marks for kind in ("PER", "WORK-OF-ART"))]
    gold = [rng.choices(tags, k=rng.randint(1, 9)) for _ in range(300)]
    predicted = [[rng.choice([tag, tag, rng.choice(tags)]) for tag in row] for row in gold]
    assert span_f1(gold, predicted) == pytest.approx(seqeval.metrics.f1_score(gold, predicted))


def test_accuracy_and_label_f1_are_scikit_learns():
    rng = random.Random(0)
    gold, predicted = (rng.choices("abc", [5, 2, 1], k=500) for _ in range(2))
    assert accuracy(gold, predicted) == sklearn.metrics.accuracy_score(gold, predicted)
    expected = sklearn.metrics.f1_score(gold, predicted, average=None)
    assert [label_f1(gold, predicted, label) for label in "abc"] == pytest.approx(expected)


def test_a_word_without_a_label_is_not_scored():
    task = Tagging(TaskSpec(type="tagging"), ["N", "V"])
    assert task.score({"labels": [["N", None, "V"]]}, [["N", "N", "N"]]) == {"accuracy": (0.5, 2)}


@pytest.mark.parametrize(
    ("gold", "predicted", "exact", "f1"),
    [
        ("The Denver Broncos", "denver  broncos.", 1, 1),
        ("Denver Broncos", "the Broncos of Colorado", 0, 0.4),
        ("New York, New York", "New York", 0, 2 / 3),
        ("theatre", "atre", 0, 0),
        ("U.S.", "us", 1, 1),
        ("“Oslo”", "Oslo", 0, 0),
        ("the", "a", 1, 0),
        ("Oslo", "", 0, 0),
    ],
)
def test_answers_are_scored_by_the_rules_of_squad(gold, predicted, exact, f1):
    assert exact_match(gold, predicted) == exact
    assert word_f1(gold, predicted) == pytest.approx(f1)


def test_chinese_is_ranked_by_characters_and_the_best_gold_answer_counts():
    assert character_f1("《北京大学》。", "北京大学") == 1
    task = Answering(TaskSpec(type="qa"), [])
    scores = task.score({"question": ["他在哪里？"], "answers": [["清华", "北京大学"]]}, ["北京"])
    assert next(iter(scores)) == "character_f1"
    assert scores["character_f1"][0] == pytest.approx(2 / 3)
    assert scores["f1"][0] == 0
    assert next(iter(task.score({"question": ["Where?"], "answers": [["a"]]}, ["b"]))) == "f1"


def test_attachment_scores():
    data = {"heads": [[2, 0, 2], [0]], "relations": [["nsubj", "root", "obl:tmod"], ["root"]]}
    predicted = [["3:nsubj", "0:root", "2:obl"], ["0:root"]]
    scores = Parsing(TaskSpec(type="parsing"), []).score(data, predicted)
    assert scores == {"las": (2 / 4, 4), "uas": (3 / 4, 4)}


def all_trees(words):
    for heads in itertools.product(range(words + 1), repeat=words):
        reached = set(range(1, words + 1))
        for _ in range(words):
            reached = {heads[word - 1] for word in reached if word}
        if heads.count(0) == 1 and reached <= {0}:
            yield heads


@pytest.mark.parametrize("words", [1, 2, 3, 4, 5])
def test_the_decoded_tree_is_the_best_of_all_with_one_root(words):
    trees, rng = np.array(list(all_trees(words))), np.random.default_rng(words)
    assert len(trees) == words ** (words - 1), "Cayley's formula"
    for _ in range(100):
        scores = rng.normal(size=(words, words + 1))
        scores[:, 0] += rng.normal(scale=2)
        assert best_tree(scores) == trees[scores[np.arange(words), trees].sum(1).argmax()].tolist()
