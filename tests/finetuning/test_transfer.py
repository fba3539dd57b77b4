"""Instance transfer, feature transfer, and the gap between languages."""

from collections import Counter

import numpy as np
import pytest
import torch

from finetuning.sisters import config, word_pairs
from lexgraft.analysis.gap import gap, plane
from lexgraft.errors import UserError
from lexgraft.finetuning.adversary import reversed_gradient
from lexgraft.finetuning.translation import WordByWord
from lexgraft.reporting.page import build_sections
from lexgraft.reporting.results import load_results
from lexgraft.tasks.scoring import read_task_split
from running import run_study
from tasks import toys


def into_b(lab):
    return {"language": "b", "dictionary": lab.word_list}


@pytest.mark.parametrize("setting", ["translate_train", "translate_test"])
def test_a_word_list_carries_labels_across(lab, setting):
    translated = lab(**{setting: into_b(lab)})
    assert translated.accuracy("b") > lab().accuracy("b") + 0.3
    assert (translated.supervision("a"), translated.supervision("b")) == (
        "supervised",
        "translated",
    )
    assert translated.value("listed_words") == 1


def test_a_translated_tree_keeps_its_arcs(lab):
    study = lab(task="trees", translate_train=into_b(lab), tokens=300).study
    given = read_task_split(study.artifact("corpus", "generated_task", language="a"), "train")
    made, pairs = read_task_split(study.artifact("corpus", "translate"), "train"), word_pairs()
    assert made == given | {"words": [[pairs[word] for word in row] for row in given["words"]]}


def test_the_commonest_translation_of_one_word_is_chosen():
    pairs = [("dog", "clébard"), ("dog", "chien de poche"), ("dog", "chien"), ("US", "USA")]
    pairs = dict.fromkeys(pairs, 1)
    assert WordByWord(pairs | {("dog", "toutou"): 2}, Counter(chien=5))("dog") == "toutou"
    translate = WordByWord(pairs, Counter({"chien": 5, "chien de poche": 9}))
    assert list(map(translate, ["dog", "Dog", "US", "us"])) == ["chien", "Chien", "USA", "us"]
    assert WordByWord(pairs, Counter())("dog") == "clébard"


def test_parallel_rows_stand_in_for_translations(lab):
    trained = lab(task="topics", translate_train={"language": "b", "parallel": "b"}, tokens=300)
    made = read_task_split(trained.study.artifact("corpus", "translate"), "train")
    theirs = trained.study.artifact("corpus", "generated_task", language="b")
    assert made == read_task_split(theirs, "train")
    tested = lab(task="topics", translate_test={"language": "b", "parallel": "a"}, tokens=300)
    scored = tested.study.artifact("finetune", "score")
    assert toys.predictions(scored) == toys.predictions(tested.folder)


@pytest.mark.parametrize(
    ("rows", "message"), [(slice(1, None), "119"), (slice(None, None, -1), "order")]
)
def test_parallel_rows_that_are_out_of_step_are_refused(lab, tmp_path, rows, message):
    task = toys.task(tmp_path, "classification", toys.classified, l2=False)
    lines = (tmp_path / "classified-l1-train.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "b.jsonl").write_text("".join(lines[rows]))
    own = task["data"]["l1"]
    task["data"] = {"a": own, "b": own | {"train": str(tmp_path / "b.jsonl")}}
    with pytest.raises(UserError, match=message):
        lab({"tasks": {"pos": task}}, translate_train={"language": "b", "parallel": "b"})


def test_the_gradient_is_reversed_and_the_values_are_not():
    values = torch.tensor([1.0, -2.0], requires_grad=True)
    reversed_gradient(values, 0.25).square().sum().backward()
    assert values.grad.tolist() == [-0.5, 1.0]
    assert torch.equal(reversed_gradient(values, 0.25), values)


def test_the_adversary_narrows_the_gap_and_spares_the_task(lab):
    """A classifier can also be fooled by a gap that swings, so its accuracy is not enough."""
    watching, fighting = (
        [
            lab({"seeds": [seed]}, adversary={"languages": "b"} | weight, gap="same", tokens=32_000)
            for seed in (0, 1, 2)
        ]
        for weight in ({"weight": 0}, {})
    )

    def change(measure):
        return np.array([*map(measure, fighting)]) / np.array([*map(measure, watching)])

    shifts = change(lambda one: one.value("shift", layer=2))
    assert shifts.max() < 1 and shifts.mean() < 0.7
    assert change(lambda one: one.value("adversary_accuracy")).mean() < 0.88
    assert change(lambda one: one.accuracy("a")).min() > 0.93
    assert {*change(lambda one: one.value("shift", layer=2, condition="before"))} == {1}
    assert fighting[0].supervision("b") == "zero-shot"


def test_an_adversary_reads_a_language_that_has_only_text(lab):
    tasks = config({})["tasks"]
    tasks["pos"]["data"]["b"] = {"generated": {"test": 10}}
    tuned = lab({"tasks": tasks}, adversary={"languages": "b", "weight": 0}, tokens=4000)
    assert tuned.value("adversary_accuracy") > 0.6


def test_mixup_narrows_the_gap_beyond_translate_train(lab):
    entry = {"translate_train": into_b(lab), "gap": "same"}
    plain, mixed = lab(**entry), lab(**entry, mixup=1)
    assert mixed.value("shift", layer=2) < plain.value("shift", layer=2) / 2


def test_the_measures_of_the_gap_follow_their_definitions():
    torch.manual_seed(0)
    first, other = torch.randn(2, 30, 5)
    turned = first @ torch.linalg.qr(torch.randn(5, 5)).Q
    assert gap(first, turned)["cka"] == pytest.approx(1)
    spread = float(first.var(0, correction=0).sum().sqrt())
    expected = {"cka": 1, "retrieval": 1, "shift": 3 * 5**0.5 / spread}
    assert gap(first + 3, first) == pytest.approx(expected, rel=1e-5)
    centring = np.eye(30) - 1 / 30
    k, m = (centring @ (x @ x.T).numpy() @ centring for x in (first, other))
    by_kernels = np.trace(k @ m) / np.sqrt(np.trace(k @ k) * np.trace(m @ m))
    assert gap(first, other)["cka"] == pytest.approx(by_kernels, rel=1e-5)
    assert gap(first, other)["retrieval"] < 0.2
    values = torch.linalg.svdvals(first - first.mean(0)) ** 2
    torch.testing.assert_close(plane(first).square().mean(0), values[:2] / values.sum())


def test_the_report_keeps_translated_and_few_shot_scores_apart(lab):
    entries = {
        "plain": {"gap": "same"},
        "translated": {"translate_train": into_b(lab)},
        "few": {"language": ["a", "b"], "shots": 12, "sampling": "uniform", "tokens": 500},
    }
    study = run_study(config(entries, report={"baseline": "plain"}), lab.folder)
    blocks = [b for section in build_sections(load_results(study.request)) for b in section.blocks]
    tables = {block.name: block.rows for block in blocks if block.kind == "table"}
    rankings = [rows for name, rows in tables.items() if name.startswith("tasks-pos-in-b")]
    models = [[row["Model"] for row in rows if "majority" not in row["Model"]] for rows in rankings]
    assert sorted(models) == [["joint/few"], ["joint/plain"], ["joint/translated"]]
    compared = tables["methods-pos-in-b"]
    assert [row["Uses"] for row in compared] == ["zero-shot", "few-shot, 12 shots", "translated"]
    assert compared[2]["Verdict"] == "not shown to help", "one seed shows nothing"
    assert [row["Layer"] for row in tables["gap"]] == [0, 1, 2]
    assert "gap-joint-plain-same" in [block.name for block in blocks if block.kind == "figure"]
