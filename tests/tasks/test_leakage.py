"""No test example and no L2 label has a part in a fine-tuned model."""

import os
import random
import re
from pathlib import Path

import pytest

from lexgraft.errors import UserError
from lexgraft.study.manifest import read_manifest
from lexgraft.study.schema.finetuning import TaskSpec
from lexgraft.tasks.answering import Answering
from lexgraft.tasks.leakage import without_copies
from lexgraft.tasks.scoring import read_task_split
from running import run_study
from tasks import toys

ENCODER = {"language": "l1", "architecture": "lstm", "layers": 1, "width": 16, "tokens": 0}
TRAINING = {"tokens": 5000, "batch_tokens": 128, "learning_rate": 0.01, "noise": 0}


def run(folder, **languages):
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
        tasks={"topics": {"type": "classification", "data": data}},
        encoders={"plain": ENCODER},
        finetuning={"tuned": {"encoders": ["plain"], "task": "topics", **TRAINING}},
    )
    return run_study(config, folder)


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
    study = run(tmp_path, l1=leaky, other={"test": l1["train"][:4] + l1["test"][10:]})
    assert sorted(read_manifest(tuned(study))["facts"]["dropped"].values()) == [3, 7]
    assert weights(study) == weights(clean)
    (warning,) = read_manifest(study.artifact("finetune", "score"))["facts"]["warnings"]
    assert warning.endswith("training data: 4.")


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
    task = Answering(TaskSpec(type="qa"), [])
    kept, removed = zip(*(without_copies(task, data, test) for data in (train, dev)), strict=True)
    assert sum(removed) == 114, "of 119; the reader has dropped five for their misplaced answers"

    def questions(*parts):
        return {re.sub(r"\W", "", text.lower()) for data in parts for text in data["question"]}

    assert not questions(*kept) & questions(test)
