"""Choosing a source, and the scores of one model on many languages."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score

from finetuning.sisters import FAMILY, QUICK, SHAPE
from lexgraft.analysis.source_features import count_directions, order_distance, read_distances
from lexgraft.cli.__main__ import main
from lexgraft.config.files import DataFile
from lexgraft.errors import UserError
from lexgraft.reporting.cautions import study_cautions
from lexgraft.reporting.rankings import rank
from lexgraft.reporting.results import load_results
from lexgraft.reporting.sections.languages import multilingual_blocks
from lexgraft.reporting.sections.methods import source_blocks
from lexgraft.reporting.source_ranking import Transfers, ndcg, transfers
from running import run_study

FINAL = {"verb": "final", "adposition": "after", "adjective": "after"}
# Two pairs. Within each, most words are spelt alike and come in the same order.
LANGUAGES = {
    "a": FAMILY | {"seed": 1, "shared": 0.9},
    "b": FAMILY | {"seed": 2, "shared": 0.9},
    "c": FAMILY | FINAL | {"family": 1, "seed": 3, "shared": 0.9},
    "d": FAMILY | FINAL | {"family": 1, "seed": 4, "shared": 0.9},
    "unlabelled": FAMILY | FINAL | {"family": 1, "seed": 5, "shared": 0.9},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranking")
    (folder / "kin.csv").write_text("source,target,distance\na,b,0.1\nc,d,0.2\nunlabelled,a,0.9\n")
    data = {name: {"generated": {"train": 100, "test": 30}} for name in "abcd"}
    lstm = SHAPE | {"architecture": "lstm", "layers": 1, "tokens": 0, "language": [*LANGUAGES]}
    config = {
        "study": "ranked",
        "seeds": [0],
        "languages": {name: own | {"sentences": 500} for name, own in LANGUAGES.items()},
        "tasks": {
            "pos": {"type": "tagging", "data": data},
            "trees": {"type": "parsing", "data": data},
        },
        "encoders": {"joint": lstm},
        "finetuning": {
            "one": QUICK | {"lexicon": "trained", "learning_rate": 0.03, "tokens": 4000}
        },
        "ranking": {"finetuning": "one", "treebanks": "trees", "distances": {"kin": "kin.csv"}},
    }
    config["finetuning"]["one"]["sweep"] = {"language": [*"abcd"]}
    (folder / "config.yaml").write_text(json.dumps(config))
    return run_study(config, folder)


def test_features_tell_the_pairs_apart_and_the_ranker_finds_them(study):
    results = load_results(study.request)
    known = transfers(results)
    near, far = known.features.loc["a", "b"], known.features.loc["a", "c"]
    for name in ("word overlap", "subword overlap"):
        assert 0.5 >= near[name] > far[name] + 0.1
    assert near["word-order distance"] < 0.05 < 0.3 < far["word-order distance"]
    assert (near["kin distance"], near["log size"]) == (0.1, 2)
    assert [known.reasons(target).index[0] for target in "abcd"] == [*"badc"]
    assert any("kin distance lacks a to c, a to d" in text for text in study_cautions(results))
    means = known.quality().mean()
    assert means["ranker"] > 0.95 > means["chance"]
    assert f"{means['ranker']:.3f}" in source_blocks(results)[0].finding


def test_the_command_ranks_for_a_language_without_labels(study, capsys, monkeypatch):
    monkeypatch.chdir(study.folder.parents[1])
    main(["rank", "unlabelled"])
    lines = capsys.readouterr().out.splitlines()
    assert {line.split()[1] for line in lines[1:3]} == {"c", "d"}
    assert "word overlap" in lines[1]
    assert "NDCG@3" in lines[-1]
    with pytest.raises(SystemExit, match="Did you mean `unlabelled`"):
        main(["rank", "unlabeled"])
    with pytest.raises(SystemExit, match="have not run"):
        main(["rank", "a", "--config", "store_dir=elsewhere"])


def test_the_worst_language_of_each_model_is_reported(study):
    _, table = multilingual_blocks(rank(load_results(study.request)))
    scores = study.metrics.query(
        "metric == 'accuracy' and split == 'test' and condition == 'model'"
    )
    worst = scores.groupby("finetune.language").value.min()
    assert sorted(row["Worst"] for row in table.rows) == sorted(worst)


def test_ndcg_is_the_librarys():
    rng = np.random.default_rng(0)
    for size in (2, 5, 13):
        actual, predicted = rng.random(size), rng.integers(3, size=size)
        relevance = np.maximum(10 - np.argsort(np.argsort(-actual)), 0)
        expected = ndcg_score([2.0**relevance - 1], [predicted], k=3)
        assert ndcg(pd.Series(predicted), pd.Series(actual)) == pytest.approx(expected)


def test_no_score_of_the_left_out_language_reaches_its_ranker():
    rng = np.random.default_rng(0)
    pairs = pd.MultiIndex.from_tuples(permutations("abcdef", 2), names=["target", "source"])
    features = pd.DataFrame(rng.random((len(pairs), 2)), pairs, ["signal", "noise"])
    scores = -features["signal"]
    honest = Transfers(features, scores)
    assert list(honest.quality()) == ["ranker", "signal", "noise", "chance"]
    assert honest.quality()["signal"].tolist() == pytest.approx([1] * 6)
    spoilt = Transfers(
        features, scores.mask(["a" in pair for pair in pairs], rng.random(len(pairs)))
    )
    pd.testing.assert_frame_equal(spoilt.reasons("a"), honest.reasons("a"))
    assert not spoilt.reasons("b").equals(honest.reasons("b"))


def test_word_order_distance_weighs_relations_by_the_targets_arcs():
    source = count_directions([([2, 0, 2], ["nsubj", "root", "obj"])])
    target = count_directions([([4, 4, 4, 0, 4], ["nsubj", "nsubj", "obj", "root", "iobj"])])
    assert order_distance(source, target) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("row", "message"),
    [("a,b,far", r"kin.csv:3: .*'far'"), ("a,c,2", "another distance"), ("a,d,1", "defines `b`")],
)
def test_a_bad_table_of_distances_is_refused(tmp_path, row, message):
    (tmp_path / "kin.csv").write_text(f"source,target,distance\na,c,1\n{row}\n")
    with pytest.raises(UserError, match=message):
        read_distances(DataFile(path=tmp_path / "kin.csv", sha256="", suffix=".csv"), [*"abc"])
