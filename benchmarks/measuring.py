"""What all benchmarks share: a row of results, and a process of its own for each contender."""

import json
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import torch
from tests.running import Finished, run_study

from lexgraft.running.schedule import ALLOCATOR
from lexgraft.running.startup import keep_freed_memory
from lexgraft.training.device import prepare_device

Row = dict[str, Any]

CHECKOUT = Path(__file__).parents[1]
SNAKEMAKE = ["snakemake", "--snakefile", CHECKOUT / "Snakefile", "--cores", "all"]
NAMED = {"study": "benchmark", "seeds": [0]}
LEXGRAFT = ["lexgraft.cli"]

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["benchmarks.trainers"])


def row(benchmark: str, peer: str, case: str, unit: str, ours: float, theirs: float) -> Row:
    """A ratio above 1 is in our favour."""
    ratio = theirs / ours if unit.endswith(("seconds", "MB")) else ours / theirs
    names = {"benchmark": benchmark, "peer": peer, "case": case, "unit": unit}
    return names | {"ours": ours, "theirs": theirs, "ratio": ratio}


def alone[ResultT](function: Callable[..., ResultT], *arguments: Any) -> ResultT:
    """With the settings that our jobs give themselves, and no other's compiled kernels."""
    os.environ["GLIBC_TUNABLES"] = ALLOCATOR
    with ProcessPoolExecutor(1, _PROCESSES, initializer=_set_up_like_a_job) as process:
        return process.submit(function, *arguments).result()


def _set_up_like_a_job() -> None:
    keep_freed_memory()
    prepare_device()


def on_one_core[ResultT](function: Callable[..., ResultT], *arguments: Any) -> ResultT:
    torch.set_num_threads(1)
    return function(*arguments)


def timed_study(config: dict[str, Any], folder: Path) -> tuple[float, Finished]:
    """CPU seconds of the jobs that `folder` lacks, on one core and without imports."""
    config = NAMED | config
    return alone(on_one_core, _cpu_seconds, config, folder), run_study(config, folder)


def _cpu_seconds(config: dict[str, Any], folder: Path) -> float:
    start = time.process_time()
    run_study(config, folder)
    return time.process_time() - start


def seconds_of(command: list[Any], folder: Path, **variables: str) -> float:
    """Run a module as a user would. Our jobs do not see the packages that only the peers need."""
    folder.mkdir(parents=True, exist_ok=True)
    variables = os.environ | {"PYTHONPATH": str(CHECKOUT / "workflow")} | variables
    start = time.monotonic()
    ended = subprocess.run(
        [sys.executable, "-m", *map(str, command)], cwd=folder, env=variables, capture_output=True
    )
    if ended.returncode:
        raise RuntimeError(ended.stderr.decode()[-4000:])
    return time.monotonic() - start


def run_ours(config: dict[str, Any], folder: Path, until: str = "", **variables: str) -> Finished:
    """Through Snakemake, up to and with the stage `until`."""
    config = NAMED | config
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(json.dumps(config))
    options = ["--until", until] if until else []
    seconds_of([*SNAKEMAKE, "--configfile", "config.yaml", *options], folder, **variables)
    return run_study(config, folder)


def final(study: Finished, stage: str, metric: str, split: str = "train") -> float:
    rows = study.metrics.query("stage == @stage and metric == @metric and split == @split")
    return float(rows[rows.step.isna() & (rows.condition == "model")].value.item())
