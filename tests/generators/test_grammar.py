import itertools
import re
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pytest

from generators.helpers import sentences_of, settings_from
from lexgraft.data.generators.grammar import GrammarLanguage, dictionary
from lexgraft.stages.generated_task import task_tables


def sister(**settings):
    return GrammarLanguage(settings_from({"generator": "grammar", **settings}))


ALPHA = sister()
BETA = sister(seed=1, verb="final", adposition="after", adjective="after")
GAMMA = sister(seed=2, verb="initial", adjective="after")


def task(language, task_type, label=None, split="train", count=600):
    return pa.concat_tables(task_tables(language, task_type, label, split, count)).to_pylist()


def treebank(language, count=600):
    trees, tags = (
        task(language, "parsing", count=count),
        task(language, "tagging", "upos", count=count),
    )
    return [tree | {"tags": row["labels"]} for tree, row in zip(trees, tags, strict=True)]


def arcs(tree):
    """Dependent, head and relation, with words counted from 0."""
    rows = enumerate(zip(tree["heads"], tree["relations"], strict=True))
    return [(word, head - 1, relation) for word, (head, relation) in rows if head]


def is_plural(word):
    return word[-1] not in "aeiou"


def disagreements(tree, words):
    agreeing = [arc for arc in arcs(tree) if arc[2] in ("det", "amod", "nsubj", "acl")]
    return [arc for arc in agreeing if is_plural(words[arc[0]]) != is_plural(words[arc[1]])]


@pytest.mark.parametrize("language", [ALPHA, BETA, GAMMA])
def test_sentences_are_projective_trees_that_agree(language):
    for tree in treebank(language, 300):
        assert 6 <= len(tree["words"]) <= 20
        assert tree["heads"].count(0) == 1
        assert tree["relations"][tree["heads"].index(0)] == "root"
        for word in range(1, len(tree["words"]) + 1):
            for _ in tree["words"]:
                word = word and tree["heads"][word - 1]
            assert word == 0
        spans = [sorted(ends) for ends in enumerate(tree["heads"], 1)]
        assert not any(a < c < b < d for (a, b), (c, d) in itertools.permutations(spans, 2))
        assert not disagreements(tree, tree["words"])


def test_word_classes_fit_their_relations():
    found = defaultdict(set)
    for tree in treebank(ALPHA):
        for tag, relation in zip(tree["tags"], tree["relations"], strict=True):
            found[tag].add(relation)
    assert found == {
        "NOUN": {"nsubj", "obj", "obl", "nmod", "conj"},
        "PRON": {"nsubj", "obj"},
        "VERB": {"root", "acl", "advcl"},
        "DET": {"det"},
        "ADJ": {"amod"},
        "ADV": {"advmod"},
        "ADP": {"case"},
        "AUX": {"aux"},
        "SCONJ": {"mark"},
        "CCONJ": {"cc"},
    }
    labels = [row["labels"] for row in task(ALPHA, "tagging", "deprel")]
    assert labels == [tree["relations"] for tree in treebank(ALPHA)]


@pytest.mark.parametrize(
    ("language", "before_head"),
    [(ALPHA, {"nsubj", "case", "amod"}), (BETA, {"nsubj", "obj"}), (GAMMA, {"case"})],
)
def test_order_switches(language, before_head):
    sides = {(name, word < head) for tree in treebank(language) for word, head, name in arcs(tree)}
    for relation in ("nsubj", "obj", "case", "amod"):
        assert {side for name, side in sides if name == relation} == {relation in before_head}


def test_task_rows_are_translations_with_the_same_arcs_and_topics():
    translate = dictionary(ALPHA.settings, BETA.settings)
    assert (sorted(translate), sorted(translate.values())) == (ALPHA.words, BETA.words)
    for first, second in zip(treebank(ALPHA), treebank(BETA), strict=True):
        words = [translate[word] for word in first["words"]], second["words"]
        assert Counter((words[0][a], words[0][b], name) for a, b, name in arcs(first)) == Counter(
            (words[1][a], words[1][b], name) for a, b, name in arcs(second)
        )
    topics = [[row["label"] for row in task(each, "classification")] for each in (ALPHA, BETA)]
    assert topics[0] == topics[1]
    assert [row["text"].split() for row in task(BETA, "retrieval")] == [
        tree["words"] for tree in treebank(BETA)
    ]


def test_corpora_and_task_splits_have_no_meanings_in_common():
    bags = []
    for language in (ALPHA, sister(seed=1), sister(verb="final")):
        translate = dictionary(language.settings, ALPHA.settings)
        for split in ("train", "dev", "test"):
            for row in sentences_of(language, split, 200):
                bags.append(tuple(sorted(translate[language.words[word]] for word in row)))
    for split in ("train", "dev", "test"):
        rows = task(ALPHA, "retrieval", split=split, count=200)
        bags += [tuple(sorted(row["text"].split())) for row in rows]
    assert len(set(bags)) == 2400


def test_a_larger_task_starts_with_the_smaller_one():
    assert task(ALPHA, "minimal_pairs", count=5000)[:50] == task(ALPHA, "minimal_pairs", count=50)


def test_minimal_pairs_break_agreement_in_one_word():
    kinds = Counter()
    for pair, tree in zip(task(ALPHA, "minimal_pairs"), treebank(ALPHA), strict=True):
        good, bad = pair["good"].split(), pair["bad"].split()
        assert good == tree["words"]
        [changed] = [i for i, (a, b) in enumerate(zip(good, bad, strict=True)) if a != b]
        assert bad[changed] in ALPHA.words
        [(word, head, relation)] = disagreements(tree, bad)
        between = range(min(word, head) + 1, max(word, head))
        nouns = [is_plural(bad[i]) for i in between if tree["tags"][i] == "NOUN"]
        kind = {"det": "determiner-noun", "amod": "adjective-noun"}.get(relation, "subject-verb")
        assert pair["kind"] == kind + "-attractor" * (is_plural(bad[changed]) in nouns)
        kinds[pair["kind"]] += 1
    assert len(kinds) == 4


@pytest.mark.parametrize("shared", [0, 0.2, 0.6, 1])
def test_the_shared_share_holds_at_every_frequency(shared):
    first, second = sister(shared=shared), sister(seed=1, shared=min(1, shared + 0.3))
    translate = dictionary(first.settings, second.settings)
    counts = Counter(first.words[i] for row in sentences_of(first, "train", 5000) for i in row)
    alike = np.array([translate[word] == word for word, _ in counts.most_common()])
    for band in np.split(alike, [60, 200, 500]):
        assert band.mean() == pytest.approx(shared, abs=0.08)
    tokens_alike = sum(count for word, count in counts.items() if translate[word] == word)
    assert tokens_alike / counts.total() == pytest.approx(shared, abs=0.08)


def test_sisters_never_spell_different_meanings_alike():
    languages = [sister(seed=seed, vocab_size=9000) for seed in (0, 1, 69, 70, 5000)]
    for first, second in itertools.combinations(languages, 2):
        translate = dictionary(first.settings, second.settings)
        common = set(first.words) & set(second.words)
        assert all(translate[word] == word for word in common)
        assert len(common) / len(first.words) == pytest.approx(0.2, abs=0.02)


def test_ids_do_not_give_translations_away():
    translate = dictionary(ALPHA.settings, BETA.settings)
    assert np.mean([translate[a] == b for a, b in zip(ALPHA.words, BETA.words, strict=True)]) < 0.05


@pytest.mark.parametrize(
    ("vocab_size", "topics", "ambiguous"),
    [(100, 2, 0), (100, 2, 1), (550, 20, 0), (1000, 4, 0.3), (12_000, 7, 0.5)],
)
def test_the_vocabulary_is_near_its_size_and_pronounceable(vocab_size, topics, ambiguous):
    words = sister(vocab_size=vocab_size, topics=topics, ambiguous=ambiguous).words
    assert vocab_size - 7 * topics <= len(set(words)) == len(words) <= vocab_size
    assert all(re.fullmatch(r"[^aeiou]([^aeiou][aeiou]){3,}[^aeiou]?", word) for word in words)


@pytest.mark.parametrize("ambiguous", [0, 0.3])
def test_only_the_set_share_of_verbs_are_nouns_too(ambiguous):
    classes = defaultdict(set)
    for row in task(sister(ambiguous=ambiguous, vocab_size=400), "tagging", "upos", count=4000):
        for word, tag in zip(row["words"], row["labels"], strict=True):
            classes[word].add(tag)
    assert all(len(tags) == 1 or tags == {"NOUN", "VERB"} for tags in classes.values())
    verbs = [tags for tags in classes.values() if "VERB" in tags]
    assert np.mean([len(tags) == 2 for tags in verbs]) == pytest.approx(ambiguous, abs=0.03)


def test_naive_bayes_recovers_the_topics():
    counts = defaultdict(Counter)
    for row in task(ALPHA, "classification", count=2000):
        counts[row["label"]].update(row["text"].split())

    def guess(text):
        return max(counts, key=lambda t: sum(np.log1p(counts[t][word]) for word in text.split()))

    test = task(ALPHA, "classification", split="test", count=300)
    assert len(counts) == 4
    assert np.mean([guess(row["text"]) == row["label"] for row in test]) > 0.85


def test_other_families_have_no_dictionary():
    with pytest.raises(ValueError, match="sister"):
        dictionary(ALPHA.settings, sister(family=1).settings)
