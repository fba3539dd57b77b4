import json
import random

import pytest
import seqeval.metrics

from lexgraft.errors import UserError
from lexgraft.spec.tagging import tagging_metric
from lexgraft.tasks.metrics import span_f1, spans

FOUND = [("LOC", 1, 4), ("LOC", 4, 5), ("WORK-OF-ART", 6, 8)]


def tagged(found, marks="BIES", form="{mark}-{kind}", length=9):
    tags = ["O"] * length
    first, middle, last, only = marks
    for kind, start, end in found:
        own = [first, *[middle] * (end - start - 2), last] if end - start > 1 else [only]
        tags[start:end] = [form.format(mark=mark, kind=kind) for mark in own]
    return tags


def column_file(tags):
    return "".join(f"w{number}\t{tag}\n" for number, tag in enumerate(tags))


@pytest.mark.parametrize("marks", ["BIIB", "IIEE", "BIES", "BILU", "BMES", "BMEW", "bilu"])
@pytest.mark.parametrize(
    "form", ["{mark}-{kind}", "{mark}_{kind}", "{kind}-{mark}", "{kind}.{mark}"]
)
def test_every_scheme_gives_the_same_spans(stages, marks, form):
    (row,) = stages.test_rows("tagging", "a.conll", column_file(tagged(FOUND, marks, form)))
    assert tagging_metric(None, None, row["labels"]) == "span_f1"
    assert spans(row["labels"]) == FOUND


@pytest.mark.parametrize(
    ("tags", "found"),
    [
        ("O B I B", [("", 1, 3), ("", 3, 4)]),
        ("B M E S", [("", 0, 3), ("", 3, 4)]),
        ("PER PER O LOC", [("PER", 0, 2), ("LOC", 3, 4)]),
        ("B-PER I-PER 0", [("PER", 0, 2)]),
    ],
)
def test_schemes_without_kinds_or_marks(tags, found):
    assert tagging_metric(None, None, tags.split()) == "span_f1"
    assert spans(tags.split()) == found


def test_two_schemes_are_scored_against_each_other_as_seqeval_scores_one():
    rng = random.Random(0)
    gold, guessed = ([sorted(rng.sample(FOUND, 2)) for _ in range(50)] for _ in range(2))
    expected = seqeval.metrics.f1_score([*map(tagged, gold)], [*map(tagged, guessed)])
    ours = [tagged(each, "BMES", "{kind}_{mark}") for each in gold]
    assert span_f1(ours, [tagged(each, "BIIB") for each in guessed]) == pytest.approx(expected)


@pytest.mark.parametrize("tags", ["N V O D", "L U L O", r"NP S\NP S/NP N", "c i c"])
def test_other_tagsets_are_scored_by_accuracy(stages, tags):
    (row,) = stages.test_rows("tagging", "a.conll", column_file(tags.split()))
    assert tagging_metric(None, None, row["labels"]) == "accuracy"


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ("0 0 1 2", "1, 2 are numbers.*label_map"),
        ("B-PER I-PER O LOC", "LOC cannot be read"),
        ("O O O X-PER Y-PER", "X-PER, Y-PER cannot be read"),
        ("O O O BPER IPER", "BPER cannot be read"),
        ("O O O PER-B S-B", "S-B cannot be read"),
    ],
)
def test_unclear_tags_need_names_or_a_metric(stages, tags, message):
    content = column_file(tags.split())
    with pytest.raises(UserError, match=rf"a\.conll:1: the labels {message}"):
        stages.test_rows("tagging", "a.conll", content)
    (row,) = stages.test_rows("tagging", "a.conll", content, metric="accuracy")
    assert row["labels"] == tags.split()


def classes(stages, labels, /, **settings):
    rows = (json.dumps({"text": f"t{n}", "label": label}) for n, label in enumerate(labels))
    rows = stages.test_rows("classification", "a.jsonl", "\n".join(rows), **settings)
    return [row["label"] for row in rows]


def test_minus_one_is_no_label_unless_it_may_be_a_polarity(stages):
    assert classes(stages, [0, -1, 1, 2]) == ["0", "1", "2"]
    assert classes(stages, [-1, 1]) == ["-1", "1"]
    assert classes(stages, [-2, -1, 0, 2]) == ["-2", "-1", "0", "2"]
    assert classes(stages, [0, -1, 2], labels=[-1, 0, 2]) == ["0", "-1", "2"]


@pytest.mark.parametrize(
    "labels", [["art", "law", "art|law"], ["art, law", "law, art"], [["art"], ["art", "law"]]]
)
def test_several_labels_in_a_cell_are_refused(stages, labels):
    with pytest.raises(UserError, match=r"a\.jsonl:\d: .*[mM]ulti-label"):
        classes(stages, labels)


def test_a_class_may_have_a_comma_in_its_name(stages):
    assert classes(stages, ["art", "art, modern"]) == ["art", "art, modern"]
    listed = ["art", "law", "art,law"]
    assert classes(stages, listed, labels=listed) == listed


def test_brackets_are_spans(stages):
    content = column_file(["*", "(LOC*", "*", "*)", "(LOC)", "*", "(WORK-OF-ART*", "*)", "*"])
    (row,) = stages.test_rows("tagging", "a.conll", content)
    assert tagging_metric(None, None, row["labels"]) == "span_f1"
    assert spans(row["labels"]) == FOUND
    (row,) = stages.test_rows("tagging", "a.conll", content, metric="accuracy")
    assert row["labels"][:2] == ["*", "(LOC*"]


@pytest.mark.parametrize("tags", ["(A* *", "(A) *)", "(A* (B) *"])
def test_brackets_that_do_not_pair_up_are_refused(stages, tags):
    with pytest.raises(UserError, match=r"a\.conll:1: the brackets"):
        stages.test_rows("tagging", "a.conll", column_file(tags.split()))


def test_two_span_tags_on_a_word_are_refused(stages):
    with pytest.raises(UserError, match=r"B-ORG\|B-LOC cannot be read"):
        stages.test_rows("tagging", "a.conll", column_file(["B-ORG|B-LOC", "I-ORG", "O"]))


@pytest.mark.parametrize("blank", ["_", ""])
def test_words_outside_spans_need_a_label(stages, blank):
    content = "word\ttag\n" + column_file([blank, "B-LOC", blank])
    with pytest.raises(UserError, match=r"a\.tsv:2: most words have no label.*label_map"):
        stages.test_rows("tagging", "a.tsv", content)
    (row,) = stages.test_rows("tagging", "a.tsv", content, label_map={"_": "O", "": "O"})
    assert row["labels"] == ["O", "B-LOC", "O"]
