"""No test example and no L2 label has a part in a fine-tuned model."""

import os
import random
import re
from pathlib import Path

import pytest

from lexgraft.data.leakage import rows_not_scored, rows_of, take
from lexgraft.errors import UserError
from lexgraft.finetuning import datasets as sources
from lexgraft.store.manifest import read_manifest
from lexgraft.tasks.scoring import read_task_split
from running import run_study
from tasks import toys

ENCODER = {"language": "l1", "architecture": "lstm", "layers": 1, "width": 16, "tokens": 0}
TRAINING = {"tokens": 5000, "batch_tokens": 128, "learning_rate": 0.01, "noise": 0}


def run(folder, keep_copies=None, report=False, **languages):
    """Each call has a store of its own, so that nothing is equal just because it was cached."""
    folder.mkdir(exist_ok=True)
    data = {
        language: {
            split: toys.write_rows(folder / f"{language}-{split}.jsonl", rows)
            for split, rows in splits.items()
        }
        for language, splits in languages.items()
    }
    config = toys.study(
        folder,
        tasks={"topics": {"type": "classification", "data": data, "keep_copies": keep_copies}},
        encoders={"plain": ENCODER},
        finetuning={"tuned": {"encoders": ["plain"], "task": "topics", **TRAINING}},
    )
    return run_study(config, folder, report)


def splits(language):
    rng = random.Random(0)
    return {
        split: [toys.classified(rng, language, fewest=8) for _ in range(size)]
        for split, size in toys.SIZES.items()
    }


def flipped(rows):
    return [row | {"label": "PER" if row["label"] == "LOC" else "LOC"} for row in rows]


def weights(study):
    return [path.read_bytes() for path in sorted(tuned(study).glob("*.safetensors"))]


def tuned(study):
    return study.artifact("finetune", "finetune")


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return run(tmp_path_factory.mktemp("clean"), l1=splits("l1"), l2=splits("l2"))


def test_l2_labels_and_test_labels_leave_the_weights_as_they_are(clean, tmp_path):
    l1, l2 = splits("l1"), {split: flipped(rows) for split, rows in splits("l2").items()}
    changed = run(tmp_path / "l2", l1=l1 | {"test": flipped(l1["test"])}, l2=l2)
    assert weights(changed) == weights(clean)
    scores = [toys.score(study, "accuracy", language="l2") for study in (clean, changed)]
    assert sum(scores) == pytest.approx(1)
    assert weights(run(tmp_path / "l1", l1=l1 | {"dev": flipped(l1["dev"])})) != weights(clean)


def test_copies_of_test_examples_are_removed_and_counted(clean, tmp_path):
    l1 = splits("l1")
    copies = [row | {"text": f"“{row['text'].upper()}”!"} for row in l1["test"]]
    leaky = l1 | {"train": copies[:7] + l1["train"], "dev": copies[7:10] + l1["dev"]}
    leaky["train"] += flipped(l1["dev"][:2])
    study = run(tmp_path, l1=leaky)
    assert sorted(read_manifest(tuned(study))["facts"]["dropped"].values()) == [3, 9]
    assert weights(study) == weights(clean)


def test_data_under_another_name_is_scored_without_what_training_met(clean, tmp_path):
    l1 = splits("l1")
    met = [row | {"text": row["text"].title()} for row in l1["train"][:4] + l1["dev"][:1]]
    study = run(tmp_path, l1=l1, domain={"test": met + l1["test"], "dev": met + l1["test"]})
    assert tuned(study).name == tuned(clean).name, "a new test set retrains nothing"
    scored = study.artifact("finetune", "score")
    assert [row["text"] for row in toys.predictions(scored)] == [r["text"] for r in l1["test"]]
    assert sorted(read_manifest(scored)["facts"]["dropped"].values()) == [4, 5]
    with pytest.raises(UserError, match="Every test example also stands"):
        run(tmp_path, l1=l1, domain={"test": met})


def test_short_stock_sentences_are_no_leak(tmp_path):
    stock = [{"text": "Thank you.", "label": "PER"}]
    l1 = {split: rows + stock for split, rows in splits("l1").items()}
    study = run(tmp_path, l1=l1, domain={"test": stock + l1["test"][:5]})
    for folder in (tuned(study), study.artifact("finetune", "score")):
        assert not read_manifest(folder)["facts"].get("dropped")


def test_an_official_split_keeps_its_copies_and_the_report_says_so(tmp_path):
    l1 = splits("l1")
    leaky = l1 | {"train": l1["test"][:7] + l1["train"]}
    study = run(tmp_path, keep_copies=True, report=True, l1=leaky, domain={"test": l1["train"][:4]})
    assert not read_manifest(tuned(study))["facts"]["dropped"]
    assert len(toys.predictions(study.artifact("finetune", "score"))) == 4
    page = (study.folder / "report.html").read_text()
    assert "keeps the training examples that also stand in the dev or test data (7)" in page
    assert "keeps the test examples that the model met in fine-tuning (4)" in page


def test_joint_tasks_and_probes_keep_to_the_rule(tmp_path):
    rng = random.Random(0)

    def rows(count):
        texts = (toys.filler(rng, 10, 12) for _ in range(count))
        return [{"words": words, "label": rng.choices("AB", k=len(words))} for words in texts]

    def task(name, **parts):
        files = {k: toys.write_rows(tmp_path / f"{name}-{k}.jsonl", v) for k, v in parts.items()}
        return {"type": "tagging", "data": {"l1": files}}

    train, test = rows(30), rows(8)
    shouted = [row | {"words": [word.upper() for word in row["words"]]} for row in test]
    tasks = {
        "a": task("a", train=train, dev=rows(5), test=test),
        "b": task("b", train=rows(30) + shouted[:2], dev=rows(5), test=rows(8)),
        "c": task("c", train=rows(30) + shouted[:3], dev=rows(5), test=test + train[:4]),
    }
    config = toys.study(
        tmp_path,
        tasks=tasks,
        encoders={"plain": ENCODER},
        finetuning={"tuned": {"encoders": "plain", "task": ["a", "b"], **TRAINING, "tokens": 500}},
        probes={"p": {"models": "plain/tuned", "tasks": "c", "controls": [], "epochs": 1}},
    )
    study = run_study(config, tmp_path)
    assert [*read_manifest(tuned(study))["facts"]["dropped"].values()] == [2]
    assert read_manifest(study.artifact("probe"))["facts"]["dropped"] == {
        "training sentences of c that are also in dev or test": 3,
        "test examples that the model met in fine-tuning": 4,
    }


def test_tokenizing_some_rows_at_a_time_changes_nothing(clean, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "ROWS_AT_ONCE", 7)
    assert weights(run(tmp_path, l1=splits("l1"))) == weights(clean)


def test_test_data_given_as_dev_chooses_no_checkpoint(tmp_path):
    l1 = splits("l1")
    study = run(tmp_path, l1=l1 | {"dev": l1["test"]})
    assert "last step is kept" in read_manifest(tuned(study))["facts"]["warnings"][0]
    assert study.metrics.query("metric == 'accuracy'").step.isna().all()


def test_data_that_cannot_be_trained_on_is_refused(tmp_path):
    l1 = splits("l1")
    with pytest.raises(UserError, match="Every training example also stands"):
        run(tmp_path / "same", l1=l1 | {"train": l1["test"]})
    alike = {split: [row | {"label": "PER"} for row in rows] for split, rows in l1.items()}
    with pytest.raises(UserError, match="of the class 'PER'"):
        run(tmp_path / "alike", l1=alike)


@pytest.mark.real_data
def test_no_xquad_question_is_left_in_the_squad_sample(tmp_path):
    fields = ("question", "context", "answer", "span")
    train = {"lines": {field: f"squad-sample/val.{field}" for field in fields}}
    config = {
        "study": "overlap",
        "data_dir": str(Path(os.environ["LEXGRAFT_DATA"]).absolute()),
        "tasks": {
            "qa": {"type": "qa", "data": {"en": {"train": train, "test": "xquad/xquad.en.json"}}}
        },
    }
    folder = run_study(config, tmp_path).artifact("corpus")
    train, dev, test = (read_task_split(folder, split) for split in ("train", "dev", "test"))
    facts = {}
    kept = [
        take(data, rows_not_scored(facts, rows_of(data), [folder], "copies", ["test"]))
        for data in (train, dev)
    ]
    assert facts["dropped"] == {"copies": 114}, "of 119; five were dropped for misplaced answers"

    def questions(*parts):
        return {re.sub(r"\W", "", text.lower()) for data in parts for text in data["question"]}

    assert not questions(*kept) & questions(test)
