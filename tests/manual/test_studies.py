"""The shipped studies."""

import os

import pandas as pd
import pytest

from lexgraft.config.yaml_files import read_yaml
from lexgraft.planning.loading import load_study
from lexgraft.planning.planner import plan_study
from manual.pages import CHECKOUT
from running import run_study

PAPER_SCALE = CHECKOUT / "studies" / "paper-scale.yaml"
STUDIES = sorted(set((CHECKOUT / "studies").glob("*.yaml")) - {PAPER_SCALE})


@pytest.mark.hub
@pytest.mark.real_data
@pytest.mark.parametrize("path", STUDIES, ids=lambda path: path.stem)
def test_a_study_is_valid_and_has_the_entries_that_were_published(path, tmp_path):
    places = {"data_dir": os.environ["LEXGRAFT_DATA"], "store_dir": str(tmp_path)}
    study = load_study(path, places)
    plan = plan_study(study)
    assert study.study == path.stem
    assert {node.labels.encoder for node in plan.nodes} >= study.encoders.keys()
    if (published := CHECKOUT / "results" / "published" / path.stem).exists():
        metrics = pd.read_parquet(published / "metrics.parquet")
        assert set(metrics.encoder.dropna()) == study.encoders.keys()
        assert set(metrics.seed.dropna()) <= set(study.seeds)
        assert list(published.glob("*.png"))


@pytest.mark.real_data
def test_the_published_size_runs_for_a_few_steps_on_local_text(tmp_path):
    config = read_yaml(PAPER_SCALE) | {"data_dir": os.environ["LEXGRAFT_DATA"], "seeds": [0]}
    local = {
        "english": "wikitext-2/valid.txt",
        "spanish": "eltec/es/SPA100[1-3]*.xml",
        "japanese": "ud/UD_Japanese-GSD/*.conllu",
        "ptb": "ptb/ptb.valid.txt",
    }
    for name, language in config["languages"].items():
        if name in local:
            language.update(text=local[name], held_out_bytes=2000)
        else:
            language.update(sentences=300, dev_sentences=10, test_sentences=10)
    for entry in [*config["encoders"].values(), *config["embeddings"].values()]:
        entry.update(tokens=min(entry["tokens"], 3000), batch_tokens=1000, evaluations=1, repeats=1)
    metrics = run_study(config, tmp_path).metrics
    scored = metrics.query("stage == 'embed' and metric == 'perplexity' and split == 'test'")
    assert set(scored.encoder) == config["encoders"].keys()
    assert scored.value.between(1, 10_000).all()


@pytest.mark.system
def test_the_built_in_study_shows_its_effects(tmp_path):
    metrics = run_study(read_yaml(CHECKOUT / "config.yaml"), tmp_path, report=True).metrics
    final = metrics[metrics.step.isna() & (metrics.split == "test")]
    swap = final.query("stage == 'swap' and metric == 'accuracy'").groupby("condition").value.mean()
    assert swap["model"] - swap["no-swap"] >= 0.3
    perplexity = final.query("stage == 'embed' and metric == 'perplexity'").groupby("encoder").value
    assert perplexity.max()["nested"] < perplexity.min()["unstructured"]
    assert "generated" in (tmp_path / "results" / "builtin" / "report.html").read_text()
