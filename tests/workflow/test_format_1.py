"""A config and a store that format 1 wrote. If these fail, mend the code and not the fixture."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch

from lexgraft.cli.__main__ import main
from lexgraft.config.yaml_files import read_yaml
from lexgraft.models.checkpoint import load_model
from lexgraft.store.artifacts import Store
from lexgraft.store.manifest import describe_files, read_manifest
from lexgraft.tasks.labelling import load
from lexgraft.training.device import prepare_device
from lexgraft.training.lm import tally
from lexgraft.training.lm_data import read_split, scoring_examples
from running import run_study
from workflow.projects import CHECKOUT


@pytest.fixture
def store(tmp_path, monkeypatch):
    shutil.copytree(CHECKOUT / "tests" / "format-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEXGRAFT_PRECISION", "fp32")
    return Store(tmp_path / "store")


def only(store, pattern):
    (folder,) = store.root.glob(f"{pattern}-" + "?" * 12)
    return folder


def test_every_artifact_opens_whole(store):
    artifacts = [store.open(folder) for folder in store.folders().values()]
    assert {artifact.manifest["format"] for artifact in artifacts} == {1}
    for artifact in artifacts:
        (artifact.folder / "manifest.json").unlink()
        assert describe_files(artifact.folder)["checksum"] == artifact.checksum


def test_the_config_plans_against_the_store(store, capsys):
    main(["plan"])
    (line,) = [line for line in capsys.readouterr().out.splitlines() if " pretrain/lstm-" in line]
    assert line.startswith("cached") or "not in the store" not in line


@pytest.mark.parametrize(
    ("artifact", "part"),
    [
        ("finetune/masked.tagger", ""),
        ("finetune/masked.tagger", "model"),
        ("swap/masked.tagger.graft", "model"),
    ],
)
def test_a_model_predicts_what_it_did_then(store, artifact, part):
    folder = only(store, artifact)
    rows = pd.read_parquet(folder / "predictions.parquet").query("condition == 'model'")
    then = [label for labels in rows.predicted for label in labels]
    results = load(folder / part).label(list(rows.text), pretokenised=True)
    now = [word["label"] for result in results for word in result["words"]]
    assert len(set(then)) > 3
    # Another processor may round a near tie the other way.
    assert sum(a != b for a, b in zip(now, then, strict=True)) <= 1


@pytest.mark.parametrize("name", ["masked", "lstm"])
def test_an_encoder_scores_what_it_did_then(store, name):
    folder = only(store, f"pretrain/{name}")
    model = load_model({"encoder": folder}).eval()
    corpus = store.locate(read_manifest(folder)["upstream"]["corpus0"]["id"])
    scored = tally(model, scoring_examples(read_split(corpus, "test"), model), prepare_device())
    metrics = pd.read_parquet(folder / "metrics.parquet")
    (then,) = metrics.query("metric == 'loss' and split == 'test'").value
    assert scored.loss == pytest.approx(then, rel=1e-3)


def test_an_encoder_serves_as_pretrained(store):
    folder = only(store, "pretrain/masked")
    config = read_yaml(Path("config.yaml")) | {"store_dir": "new-store"}
    config["encoders"] = {"masked": {"pretrained": str(folder), "language": "alpha"}}
    config["embeddings"]["graft"]["tokens"] = config["finetuning"]["tagger"]["tokens"] = 1000
    finished = run_study(config, ".")
    models = (load_model({"encoder": path}) for path in (folder, finished.artifact("pretrain")))
    torch.testing.assert_close(*(model.state_dict() for model in models), rtol=0, atol=0)
    assert "accuracy" in set(finished.metrics.query("stage == 'swap'").metric)
