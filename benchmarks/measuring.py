"""What all benchmarks share: a row of results, and a process of its own for each contender."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from tests.running import Finished, run_study

from lexgraft.running.process import keep_freed_memory

ResultT = TypeVar("ResultT")
Row = dict[str, Any]

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["benchmarks.trainers", "lexgraft.stages.pretrain"])


def row(benchmark: str, peer: str, case: str, unit: str, ours: float, theirs: float) -> Row:
    """A ratio above 1 is in our favour."""
    ratio = theirs / ours if unit.endswith("seconds") else ours / theirs
    names = {"benchmark": benchmark, "peer": peer, "case": case, "unit": unit}
    return names | {"ours": ours, "theirs": theirs, "ratio": ratio}


def alone(function: Callable[..., ResultT], *arguments: Any) -> ResultT:
    """So that no contender inherits another's allocator settings or compiled kernels."""
    with ProcessPoolExecutor(1, _PROCESSES) as process:
        return process.submit(function, *arguments).result()


def run_ours(config: dict[str, Any], folder: Path, precision: str = "") -> Finished:
    """The study's jobs as the workflow runs them, less their start-up."""
    return alone(_run_ours, {"study": "benchmark", "seeds": [0], **config}, folder, precision)


def _run_ours(config: dict[str, Any], folder: Path, precision: str) -> Finished:
    if precision:
        os.environ["LEXGRAFT_PRECISION"] = precision
    keep_freed_memory()
    return run_study(config, folder)


def final(study: Finished, stage: str, metric: str, split: str = "train") -> float:
    rows = study.metrics.query("stage == @stage and metric == @metric and split == @split")
    return float(rows[rows.step.isna() & (rows.condition == "model")].value.item())
