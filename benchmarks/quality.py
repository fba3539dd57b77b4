"""Seconds of causal pretraining on the Penn Treebank until the same dev loss."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Row, alone, final, row, run_ours
from benchmarks.trainers import Peer, train_language_model
from lexgraft.study.schema.encoders import PretrainSettings
from lexgraft.training.device import Device

PEER_TOKENS = 600_000
PEER_RATES = (2e-3, 4e-3, 8e-3)
OUR_TOKENS = (150_000, 200_000, 250_000, 300_000, 400_000, 600_000)
OUR_SETTINGS = {"negatives": 512, "evaluations": 1}


def compare(data: Path, folder: Path) -> Iterator[Row]:
    """Each budget is a whole run with its own schedule. The peer keeps its best learning rate."""
    text = {"train": "ptb/ptb.train.txt", "dev": "ptb/ptb.valid.txt"}
    ptb = {"text": text, "tokenizer": {"type": "word"}, "held_out_bytes": 1000}
    config = {"data_dir": str(data), "sources": ["ptb"], "languages": {"ptb": ptb}}
    corpus = run_ours(config, folder).artifact("corpus", "ids")
    peer = Peer(True, Device.detect().bf16)
    runs = {
        rate: alone(train_language_model, peer, settings, corpus, False, True)
        for rate in PEER_RATES
        for settings in [PretrainSettings(tokens=PEER_TOKENS, learning_rate=rate)]
    }
    rate = min(runs, key=lambda rate: runs[rate][2])
    _, theirs, target = runs[rate]
    for tokens in OUR_TOKENS:
        encoder = {"language": "ptb", "tokens": tokens, **OUR_SETTINGS}
        study = run_ours(config | {"encoders": {"body": encoder}}, folder)
        if final(study, "pretrain", "loss", "dev") <= target:
            seconds = tokens / final(study, "pretrain", "tokens_per_second")
            case = f"dev loss {target:.2f}: {tokens:,} tokens against {PEER_TOKENS:,} at {rate:g}"
            yield row("time-to-quality", peer.name, case, "seconds", seconds, theirs)
            return
    raise RuntimeError(f"No budget of ours reached the peer's dev loss of {target:.3f}.")
