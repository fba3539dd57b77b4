"""CPU seconds of fine-tuning a tagger until the same dev accuracy, and of scoring with it."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
)

from benchmarks.measuring import Row, alone, final, on_one_core, row, run_ours, timed_study
from benchmarks.trainers import Example, Peer, count_tokens, seconds_to_train
from lexgraft.config.finetuning import TaskLoop
from lexgraft.models.transformer import attention_kernel
from lexgraft.tasks.scoring import read_task_split
from lexgraft.tasks.task_model import TaskModel
from lexgraft.training.batching import IGNORE, Examples
from lexgraft.training.device import prepare_device

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TREEBANK = "ud/UD_English-EWT/en_ewt-ud-{}.conllu"
TOKENS, BATCH_TOKENS = 100_000, 1024
PEER_RATES = (2e-4, 4e-4, 8e-4)
OUR_SHARES = (0.7, 1, 1.4, 2, 3)


def compare(data: Path, folder: Path) -> Iterator[Row]:
    """Loading, saving and scoring count. The peer has no embedding noise, so ours is turned off."""

    def config(tokens: int, **given: float) -> dict[str, Any]:
        splits = {split: TREEBANK.format(split) for split in ("train", "dev")}
        tuning = {"tokens": tokens, "batch_tokens": BATCH_TOKENS, "evaluations": 1, "noise": 0}
        return {
            "data_dir": str(data),
            "sources": ["ud"],
            "tasks": {"pos": {"type": "tagging", "data": {"en": splits}}},
            "encoders": {"body": {"pretrained": MODEL, "language": "en"}},
            "finetuning": {"tagger": {"encoders": ["body"], "task": "pos", **tuning, **given}},
        }

    task = run_ours(config(1), folder).artifact("corpus", "task_data")
    train, dev = (read_task_split(task, split) for split in ("train", "dev"))
    peer, runs = Peer(prepare_device().bf16), {}
    for rate in PEER_RATES:
        runs[rate] = alone(on_one_core, _their_run, peer, rate, train, dev)
        print(f"The peer's accuracy, and seconds to train and score, at {rate}: {runs[rate]}")
    rate = max(runs, key=lambda rate: runs[rate][0])
    target, training, scoring = runs[rate]
    for name, given in {"our default rate": {}, "the same rate": {"learning_rate": rate}}.items():
        for budget in (int(TOKENS * share) for share in OUR_SHARES):
            seconds, study = timed_study(config(budget, **given), folder)
            if (score := final(study, "finetune", "accuracy", "dev")) >= target:
                break
        else:
            raise RuntimeError(f"No budget of ours reached the peer's accuracy of {target:.3f}.")
        case = f"{name}: {score:.4f} after {budget:,}, {target:.4f} after {TOKENS:,} at {rate}"
        theirs = training + scoring
        yield row("finetune-to-quality", peer.name, case, "CPU seconds", seconds, theirs)
    ours = alone(on_one_core, _our_scoring, study.artifact("finetune"), dev)
    yield row("swap", peer.name, "sorted by length", "CPU seconds", ours, scoring)


def _examples(tokenizer: Any, sentences: Any, labels: list[str]) -> list[Example]:
    encoded = tokenizer(sentences["words"], is_split_into_words=True)
    examples = []
    for index, gold in enumerate(sentences["labels"]):
        words = encoded.word_ids(index)
        firsts = [
            IGNORE if word in (None, before) else labels.index(gold[word])
            for before, word in zip([None, *words], words, strict=False)
        ]
        examples.append({"input_ids": encoded["input_ids"][index], "labels": firsts})
    return examples


def _their_run(peer: Peer, rate: float, train: Any, dev: Any) -> tuple[float, float, float]:
    """With our batches, dropout and schedule, and frozen embeddings as ours are."""
    torch.manual_seed(0)
    start = time.process_time()
    labels = sorted({label for labels in train["labels"] for label in labels})
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForTokenClassification.from_pretrained(
        MODEL, num_labels=len(labels), **attention_kernel()
    )
    model.get_input_embeddings().requires_grad_(False)
    pad = DataCollatorForTokenClassification(tokenizer)
    batches = _batches(_examples(tokenizer, train, labels), np.random.default_rng(0))
    batches = batches[: round(TOKENS / np.mean([count_tokens(b) for b in batches]))]
    trainer = peer.trainer(
        model, lambda one: pad(one[0]), 1, len(batches), TaskLoop(learning_rate=rate)
    )
    seconds_to_train(trainer, batches)
    with TemporaryDirectory() as folder:
        trainer.save_model(folder)
    trained = time.process_time()
    accuracy = _accuracy(trainer, _batches(_examples(tokenizer, dev, labels)))
    return accuracy, trained - start, time.process_time() - trained


def _batches(examples: list[Example], rng: Any = None) -> list[list[Example]]:
    ours = Examples.from_lists({"ids": [example["input_ids"] for example in examples]})
    return [[examples[i] for i in batch.index] for batch in ours.batches(BATCH_TOKENS, rng)]


def _accuracy(trainer: Trainer, batches: list[Any]) -> float:
    logits, gold, _ = trainer.predict(batches)
    return float((logits.argmax(-1) == gold)[gold != IGNORE].mean())


def _our_scoring(folder: Path, sentences: Any) -> float:
    device = prepare_device()
    model = TaskModel.load({"encoder": folder}).to(device.place)
    start = time.process_time()
    model.predict(sentences, device)
    return time.process_time() - start
