"""Stores of made-up results, written as the runner would write them."""

import json
import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.reporting.findings import Findings
from lexgraft.reporting.rankings import rank
from lexgraft.reporting.results import load_results


def row(metric, value, split="test", **keys):
    return {"metric": metric, "value": float(value), "split": split, "condition": "model", **keys}


class Store:
    def __init__(self, folder):
        self.root = Path(folder, "store")
        self.nodes = []
        self.settings = {}

    def add(self, stage, rows=(), *, facts=None, inputs=None, manifest=None, **labels):
        """A finished job and its node. Returns the job's id."""
        id_ = f"{stage}/job-{len(self.nodes)}"
        folder = self.root / id_
        folder.mkdir(parents=True)
        keys = dict.fromkeys(key for one in rows for key in one)
        columns = {key: [one.get(key) for one in rows] for key in keys}
        pq.write_table(pa.table(columns), folder / "metrics.parquet")
        defaults = {"format": 1, "settings": {}, "packages": {"torch": "2.13.0"}, "device": "cpu"}
        defaults |= {"precision": "fp32", "seconds": 30.0, "facts": facts or {}}
        (folder / "manifest.json").write_text(json.dumps(defaults | (manifest or {})))
        self.name(id_, inputs, **labels)
        return id_

    def name(self, id_, inputs=None, **labels):
        stage = id_.split("/")[0]
        swept = {key: labels.pop(key) for key in [*labels] if "." in key}
        node = {"id": id_, "stage": stage, "script": stage, "labels": labels | {"swept": swept}}
        self.nodes.append(node | {"inputs": inputs or {}})

    def lexicons(self, encoder, values, metric="perplexity", **labels):
        """An `embed` job for each value, on seeds 0, 1 and so on."""
        labels = {"embeddings": "english", "language": "en", "test_set": "a", **labels}
        for seed, value in enumerate(values):
            self.add("embed", [row(metric, value)], **{"encoder": encoder, "seed": seed, **labels})

    def swap(self, rows, **labels):
        defaults = {"encoder": "bert", "finetuning": "tagger", "embeddings": "spanish", "seed": 0}
        defaults |= {"language": "es", "task": "pos", "test_set": "t", "supervision": "zero-shot"}
        id_ = self.add("swap", rows, **defaults | labels)
        (self.root / id_ / "model").mkdir()
        return id_

    def predictions(self, id_, rows):
        rows = [{"split": "test", "condition": "model", **one} for one in rows]
        pq.write_table(pa.Table.from_pylist(rows), self.root / id_ / "predictions.parquet")

    @property
    def request(self):
        store = str(self.root)
        return {"study": "made-up", "settings": self.settings, "store": store, "nodes": self.nodes}

    @property
    def results(self):
        return load_results(self.request)

    @property
    def findings(self):
        results = self.results
        return [Findings(ranking, results.finals) for ranking in rank(results)]


def whole_study(folder, encoders, seeds=3):
    """Every stage, for encoders of rising quality, a random one and training from scratch."""
    store, random = Store(folder), np.random.default_rng(0)
    sizes = {split: {"sentences": 900, "tokens": 20_000} for split in ("train", "dev", "test")}
    facts = {"splits": sizes, "samples": ["El gato duerme."], "dropped": {"blank lines": 2}}
    spanish = store.add("corpus", facts=facts, language="es")
    for index in range(encoders):
        name = f"nesting-{index}" if index else "random"
        facts = {"generated": True, "splits": sizes, "samples": ["<4 <17 17> 4>"]}
        text = store.add("corpus", facts=facts, language=f"l1-{index}")
        for seed in range(seeds):
            quality = index / encoders + random.normal(0, 0.01)
            _encoder(store, {"encoder": name, "seed": seed}, quality, text, spanish)
    return store


def _losses(end, speed):
    steps = range(0, 1_000_001, 100_000)
    return [row("loss", end + 3 * math.exp(-speed * at / 1e6), "dev", step=at) for at in steps]


def _encoder(store, labels, quality, text, spanish):
    is_random = labels["encoder"] == "random"
    encoder = store.add(
        "pretrain",
        [*_losses(4 - quality, 5), row("tokens", 1e6, "train"), row("passes", 0.5, "train")],
        inputs={"text": text},
        **labels | {"objective": "causal", "random_encoder": is_random, "test_set": text},
    )
    inputs = {"encoder": encoder}
    lexicons = {}
    for name, trains in [("spanish", False), ("thawed", True)]:
        end = 4.4 - quality / 9 if trains else 4.9 - quality / 3
        rows = [*_losses(end, 6 + 4 * quality), row("perplexity", math.exp(end), n=20_000)]
        rows += [row("bits_per_byte", end / 3.5), row("passes", 1.5, "train")]
        rows.append(row("converged", not is_random, "dev"))
        more = {"embeddings": name, "language": "es", "trains_encoder": trains, "test_set": "es"}
        if not trains or quality < 0.4:
            lexicons[name] = store.add(
                "embed", rows, inputs=inputs | {"text": spanish}, **labels | more
            )
    tuning = {"finetuning": "tagger", "task": "pos", "language": "en", "supervision": "supervised"}
    rows = [row("accuracy", 0.85 + quality / 10)]
    tuned = store.add("finetune", rows, inputs=inputs, test_set="en", **labels | tuning)
    rows = [row("accuracy", 0.2 + 0.7 * quality), row("accuracy", 0.18, condition="majority")]
    rows += [row("accuracy", 0.2 + quality / 20, condition="no-swap")]
    rows += [row("graft_agreement", abs(quality), None), row("graft_failed", is_random, None)]
    swap = store.swap(rows, inputs={"encoder": tuned, "lexicon": lexicons["spanish"]}, **labels)
    words = {"text": "El gato duerme", "gold": ["DET", "NOUN", "VERB"]}
    store.predictions(swap, [words | {"predicted": ["DET", "NOUN", "ADJ"]}])
    rows = [row("accuracy", abs(quality) ** (-at / 3), offset=at) for at in (-9, -3, -2, -1, 0)]
    store.add("probe", rows, inputs=inputs, probe="context", task="context", **labels)
    scores = [0.7 + quality * layer * (4.5 - layer) / 25 for layer in range(4)]
    rows = [row("accuracy", score, layer=layer) for layer, score in enumerate(scores)]
    rows += [row("accuracy", scores[2]), row("best_layer", 2, "dev"), row("selectivity", 0.2)]
    probing = {"probe": "syntax", "task": "pos", "language": "en", "test_set": "en"}
    store.add("probe", rows, inputs=inputs, **labels | probing)
