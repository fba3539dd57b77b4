"""CPU seconds of pretraining, or of embedding learning, until the same dev loss.

`python -m benchmarks.quality --help` shows how to run one case, or a smaller encoder.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from tests.running import Finished

from benchmarks.language_models import has_bf16
from benchmarks.measuring import Row, alone, final, on_one_core, row, run_ours, timed_study
from benchmarks.trainer_lm import seconds_and_dev_loss
from benchmarks.trainers import Peer
from lexgraft.config.encoders import PretrainSettings

STAGES, OBJECTIVES = ("pretrain", "embed"), ("causal", "masked")
PEER_TOKENS = 10_000_000
PEER_RATES = (1e-3, 2e-3, 3e-3, 4e-3, 8e-3, 16e-3)
OUR_SHARES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1, 1.4)
# The frozen encoder's pretraining, as a share of the peer's budget.
ENCODER_SHARE = 0.3


def compare(data: Path, folder: Path) -> Iterator[Row]:
    for stage, objective in product(STAGES, OBJECTIVES):
        yield compare_case(data, folder, stage, {"objective": objective}, PEER_TOKENS, PEER_RATES)


def compare_case(
    data: Path, folder: Path, stage: str, shape: dict[str, Any], tokens: int, rates: Sequence[float]
) -> Row:
    """Each budget is a whole run with its own schedule. The peer keeps its best learning rate."""

    def config(budget: int) -> dict[str, Any]:
        return _config(data, stage, shape, budget, int(ENCODER_SHARE * tokens))

    untrained = run_ours(config(0), folder)
    corpus = untrained.artifact("corpus", "ids", language="en" if stage == "pretrain" else "es")
    start = _frozen_start(untrained) if stage == "embed" else None
    peer, runs = Peer(alone(has_bf16)), {}
    for rate in rates:
        settings = PretrainSettings(tokens=tokens, learning_rate=rate, **shape)
        runs[rate] = alone(on_one_core, seconds_and_dev_loss, peer, settings, corpus, start)
        print(f"The peer's seconds and dev loss at {rate}: {runs[rate]}", flush=True)
    rate = min(runs, key=lambda rate: runs[rate][1])
    theirs, target = runs[rate]
    for budget in (int(tokens * share) for share in OUR_SHARES):
        seconds, study = timed_study(config(budget), folder)
        if (loss := final(study, stage, "loss", "dev")) <= target:
            case = f"{shape}: {loss:.3f} after {budget:,}, {target:.3f} after {tokens:,} at {rate}"
            return row(f"{stage}-to-quality", peer.name, case, "CPU seconds", seconds, theirs)
    raise RuntimeError(f"No budget of ours reached the peer's dev loss of {target:.3f}.")


def _frozen_start(study: Finished) -> dict[str, Path]:
    return {"encoder": study.artifact("pretrain"), "lexicon": study.artifact("embed")}


def _config(
    data: Path, stage: str, shape: dict[str, Any], budget: int, encoder_tokens: int
) -> dict[str, Any]:
    """English novels, and Spanish ones for new embeddings."""
    novels = {"examples": "sentences", "held_out_bytes": 100_000}
    languages = {name: novels | {"text": f"eltec/{name}/*.xml"} for name in ("en", "es")}
    config = {"data_dir": str(data), "sources": ["eltec"], "languages": languages, "export": "none"}
    run = {"tokens": budget} | ({"evaluations": 1} if budget else {})
    body = {"language": "en", **shape}
    if stage == "pretrain":
        return config | {"encoders": {"body": body | run}}
    return config | {
        "encoders": {"body": body | {"tokens": encoder_tokens, "precondition": False}},
        "embeddings": {"new": {"encoders": "body", "language": "es", "init": "random", **run}},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality")
    parser.add_argument("stage", choices=STAGES)
    parser.add_argument("objective", choices=OBJECTIVES)
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--width", type=int, default=128)
    parser.add_argument("--tokens", type=int, default=PEER_TOKENS, help="the peer's budget")
    parser.add_argument("--rates", type=float, nargs="+", default=PEER_RATES)
    given = vars(parser.parse_args())
    stage, peer_run = given.pop("stage"), (given.pop("tokens"), given.pop("rates"))
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(os.environ.get("LEXGRAFT_DATA", ".")).absolute()
        print(compare_case(source, Path(scratch), stage, given, *peer_run))
