"""Real tokens a second in the stages pretrain and embed, and their share of the machine's peak."""

import os
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import torch

from benchmarks.measuring import Row, alone, final, row, run_ours
from benchmarks.trainer_lm import speed
from benchmarks.trainers import Peer
from lexgraft.config.encoders import PretrainSettings
from lexgraft.spec.layers import body_parameters
from lexgraft.store.manifest import read_manifest
from lexgraft.training.compiled import FEWEST_TOKENS
from lexgraft.training.device import prepare_device

PUBLISHED = {"heads": 4, "feed_forward": 600, "positions": "absolute", "optimiser": "adamw"}
# By width: the vocabulary, the settings, and a budget that takes two cores some ten seconds.
SIZES = {128: (4000, {}, 600_000), 300: (32_000, PUBLISHED, 120_000)}
GPU_BUDGET_FACTOR = 30
UNIT = "tokens a second"
Speed = tuple[float, float]
"""Tokens a second, and the seconds of compiling before that."""


def compare(_data: Path, folder: Path) -> Iterator[Row]:
    bf16 = alone(has_bf16)
    for stage, objective, width in product(("pretrain", "embed"), ("causal", "masked"), SIZES):
        yield from compare_case(stage, objective, width, bf16, folder)


def compare_case(stage: str, objective: str, width: int, bf16: bool, folder: Path) -> Iterator[Row]:
    types, shape, tokens = SIZES[width]
    tokens = tokens * (GPU_BUDGET_FACTOR if torch.cuda.is_available() else 1) // (1 if bf16 else 2)
    encoder = {"objective": objective, "width": width, "tokens": tokens, **shape}
    precision = "bf16" if bf16 else "fp32"
    case = f"{objective}, width {width}, {precision}"
    variables = {"LEXGRAFT_PRECISION": precision, "TORCHINDUCTOR_CACHE_DIR": str(folder / "ours")}
    if not bf16:
        # A CPU without bf16 does not get our faster fp32 products either.
        variables["ONEDNN_MAX_CPU_ISA"] = "AVX2"

    def ours(compiles: str, **softmax: int) -> tuple[Speed, Path]:
        place, config = folder / f"{precision}-{compiles}", _config(stage, encoder, types, softmax)
        study = run_ours(config, place, stage, LEXGRAFT_COMPILE=compiles, **variables)
        seen = final(study, stage, "tokens")
        compiling = read_manifest(study.artifact(stage))["facts"].get("compile_seconds", 0)
        seconds = seen / final(study, stage, "tokens_per_second") - compiling
        return (seen / seconds, compiling), study.artifact("corpus", "generate")

    plain, corpus = ours("never")
    settings = PretrainSettings(**encoder | {"tokens": tokens // 2})
    theirs = alone(speed, Peer(bf16), settings, corpus, stage == "embed")
    yield row(stage, Peer.name, case, UNIT, plain[0], theirs[0])
    if width == 300:
        flops = ours("never", negatives=0)[0][0] * _flops_per_token(
            settings, types, stage == "embed"
        )
        yield row(stage, "peak", case, "GFLOP/s", flops / 1e9, alone(_peak, bf16) / 1e9)
    elif stage == "pretrain":
        compiled = alone(_compiled_speed, Peer(bf16, True), settings, corpus, folder / "theirs")
        best = min(_long_run(theirs), _long_run(compiled))
        case += f", full softmax, {FEWEST_TOKENS:,} tokens, compiling included"
        yield row(
            stage, Peer.name, case, "seconds", _long_run(ours("always", negatives=0)[0]), best
        )


def _compiled_speed(peer: Peer, settings: PretrainSettings, corpus: Path, cache: Path) -> Speed:
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(cache)
    return speed(peer, settings, corpus, frozen=False)


def _long_run(measured: Speed) -> float:
    """Seconds for the shortest run that we compile, projected from a shorter one."""
    rate, compiling = measured
    return compiling + FEWEST_TOKENS / rate


def _config(
    stage: str, encoder: dict[str, Any], types: int, softmax: dict[str, int]
) -> dict[str, Any]:
    sizes = {
        "sentences": max(40_000, encoder["tokens"] // 10),
        "dev_sentences": 10,
        "test_sentences": 10,
    }
    config = {"languages": {"text": {"generator": "zipf", "vocab_size": types, **sizes}}}
    budget = {"language": "text", "tokens": encoder["tokens"], "evaluations": 1, **softmax}
    if stage == "pretrain":
        return config | {"encoders": {"body": encoder | budget}}
    body = {key: value for key, value in encoder.items() if key != "optimiser"}
    return config | {
        "encoders": {"body": body | {"tokens": 0}},
        "embeddings": {"new": {"encoders": ["body"], "init": "random", **budget}},
    }


def _flops_per_token(settings: PretrainSettings, types: int, frozen: bool) -> float:
    """The body's matrices, and the output layer where there is a target. Attention is left out."""
    targets = settings.mask_rate if settings.objective == "masked" else 1
    return (4 if frozen else 6) * body_parameters(settings) + 6 * targets * types * settings.width


def has_bf16() -> bool:
    return prepare_device().bf16


def _peak(bf16: bool) -> float:
    """The best of several products of large square matrices."""
    place = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    size = 8192 if place.type == "cuda" else 2048
    matrix = torch.randn(size, size).to(place, torch.bfloat16 if bf16 else torch.float32)
    times = []
    for _ in range(6):
        start = time.monotonic()
        (matrix @ matrix)[0, 0].item()
        times.append(time.monotonic() - start)
    return 2 * size**3 / min(times)
