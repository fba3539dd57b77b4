"""Every kind of job keeps its tensors on its device: a real GPU, or else a pretend one."""

import json
from contextlib import nullcontext

import pytest
import torch
from transformers import AutoModelForQuestionAnswering, AutoModelForSequenceClassification

from finetuning import sisters
from grafting import cipher
from lexgraft.training.device import Device
from running import run_study
from tasks import toys
from training.pretend_gpu import PLACE, PretendGpu

BRIEF = {"tokens": 300, "batch_tokens": 256, "evaluations": 1}
TINY = {"language": "a", "layers": 1, "width": 16, **BRIEF}
BOTH = {"language": ["a", "b"]}


def language_models(folder):
    start = {"language": "b", "init": "overlap", **BRIEF}
    return {
        "encoders": {
            "causal": TINY | {"negatives": 8, "forget_every": 1, "dropout": 0.1},
            "masked": TINY | BOTH | {"objective": "masked", "next_sentence": True},
            "lstm": TINY | {"architecture": "lstm", "objective": "masked"},
            "elmo": TINY | {"architecture": "elmo"},
        },
        "embeddings": {
            "plain": start | {"encoders": ["causal", "lstm"]},
            "own": start | {"encoders": "masked", "adapters": 4, "own": "norms"},
        },
    }


def methods(folder):
    (folder / "a-b.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in sisters.word_pairs().items()))
    into_b = {"language": "b", "dictionary": "a-b.tsv"}
    entries = {
        "joint": BOTH | {"task": ["pos", "topics"], "weighting": "uncertainty", "tag": True},
        "private": BOTH | {"private": "norms", "tying": 0.1, "anchor": 0.1, "unfreeze": 0.5},
        "hidden": {"adversary": {"languages": "b"}, "gap": "same", "adapters": 4},
        "mixed": {"task": "topics", "translate_train": into_b, "mixup": 1},
        "tested": {"translate_test": into_b},
    }
    tuned = {"encoders": "joint", "task": "pos", **BRIEF}
    return {
        "encoders": {"joint": TINY | BOTH | {"objective": "masked"}},
        "finetuning": {name: tuned | entry for name, entry in entries.items()}
        | {"same": {"encoders": "joint", "task": "same"}},
    }


def tasks(folder):
    draws = {"tagging": toys.tagged, "parsing": toys.tree, "classification": toys.document}
    draws["qa"] = toys.long_question
    reader = toys.hub_model("bert", folder / "bert", AutoModelForQuestionAnswering)
    ready = {"ready": {"encoders": "reader", "task": "qa", "tokens": 0}}
    return toys.study(
        folder,
        tasks={kind: toys.task(folder, kind, draw) for kind, draw in draws.items()},
        encoders={"hub": toys.hub_model("roberta", folder / "roberta"), "reader": reader},
        embeddings={"new": {"encoders": "hub", "language": "l2", "init": "overlap", **BRIEF}},
        finetuning={kind: {"encoders": "hub", "task": kind, **BRIEF} for kind in draws} | ready,
    )


def grafts(folder):
    auto, labels = AutoModelForSequenceClassification, {0: "a", 1: "b"}
    pairs = cipher.pairs(420)
    (folder / "xx.txt").write_text("\n".join(l2 for _, l2 in pairs), "utf-8")
    rows = [{"text": l2, "label": labels[len(l2) % 2]} for _, l2 in cipher.pairs(10, seed=1)]
    data = {"xx": {"test": toys.write_rows(folder / "test.jsonl", rows)}}
    parallel = cipher.write_pairs(folder / "pairs.tsv", pairs)
    graft = {"language": "xx", "init": "translations", "parallel": parallel}
    return {
        "languages": {"xx": {"text": str(folder / "xx.txt")}},
        "tasks": {"classes": {"type": "classification", "data": data}},
        "encoders": {
            "ready": cipher.checkpoint(folder / "ready", "bert", auto, id2label=labels),
            "masked": cipher.checkpoint(folder / "masked", "roberta"),
        },
        "embeddings": {
            "graft": graft | {"encoders": "ready"},
            "trained": graft | {"encoders": "masked", **BRIEF},
        },
        "finetuning": {"own": {"encoders": "ready", "task": "classes", "tokens": 0}},
    }


def probes(folder):
    layers = {"tasks": "pos", "min_steps": 2, "epochs": 1}
    entries = {
        "linear": layers | {"tasks": ["pos", "trees"], "scalar_mix": True, "code_length": True},
        "controlled": layers | {"controls": ["static", "random-weights", "control-task"]},
        "recurrent": layers | {"classifier": "bilstm", "hidden": 8},
        "context": {"type": "context", "tokens": 1000},
        "next": {"type": "language_model", "tokens": 1000, "vocab_size": 20},
        "pairs": {"type": "minimal_pairs", "tasks": "agreement", "models": ["causal", "masked"]},
        "export": {"type": "features", "tasks": "pos"},
    }
    kinds = {"pos": "tagging", "trees": "parsing", "agreement": "minimal_pairs"}
    data = {"a": {"generated": {"train": 40, "dev": 10, "test": 10}}}
    return {
        "tasks": {name: {"type": kind, "data": data} for name, kind in kinds.items()},
        "encoders": {"causal": TINY, "masked": TINY | {"objective": "masked"}},
        "probes": {name: {"models": "masked"} | entry for name, entry in entries.items()},
    }


@pytest.mark.parametrize("sections", [language_models, methods, tasks, grafts, probes])
def test_no_job_mixes_devices(sections, tmp_path, monkeypatch):
    config = sisters.config({}) | sections(tmp_path)
    gpu = None if torch.cuda.is_available() else PretendGpu()
    if gpu:
        monkeypatch.setattr("lexgraft.training.device.Device", lambda *_: Device(PLACE, bf16=False))
        for module in ("pretrained", "transformer"):
            monkeypatch.setattr(f"lexgraft.models.{module}.attention_kernel", dict)
    with gpu or nullcontext():
        study = run_study(config, tmp_path)
    if gpu:
        assert gpu.calls > 1000
    else:
        for job in (job for job in study.plan.jobs.values() if job.cost.gpus):
            manifest = json.loads((study.store.locate(job.id) / "manifest.json").read_text())
            assert manifest["device"] != "cpu", job.id


@pytest.mark.parametrize(
    "fault",
    [
        lambda there: there + torch.ones(3),
        lambda there: torch.arange(3)[there.long()],
        lambda there: torch.nn.Linear(3, 1)(there),
        lambda there: torch.zeros(()).add_(there.sum()),
        lambda there: (2 * there)[1:].numpy(),
    ],
)
def test_the_pretend_gpu_refuses_what_a_real_one_does(fault):
    with PretendGpu():
        there = torch.ones(3).to(PLACE)
        fault(there.cpu())
        with pytest.raises((RuntimeError, TypeError), match=r"two devices|NumPy"):
            fault(there)
