"""Threads, memory, time and GPUs for a job, from its cost and the machine."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from lexgraft.store.job import Cost, Job

# Cautious rates: too long a request waits a little longer, too short a one has to queue again.
FLOPS_PER_THREAD = 2e10
FLOPS_PER_GPU = 3e13
LONGEST_MINUTES = 24 * 60
MOST_CLUSTER_THREADS = 16
# Stages whose jobs can run beside each other.
WAVES = {"corpus": 0, "pretrain": 1, "embed": 2, "finetune": 2, "swap": 3, "probe": 3}


@dataclass(frozen=True)
class Machine:
    cores: int | None
    """None on a cluster, where jobs do not compete for this machine's cores."""
    gpu_slots: int | None
    """How many one-GPU jobs can run at once. None if that is up to a cluster."""
    most_jobs: int | None = None
    """How many jobs may run at once on these cores."""


def flops_by_wave(jobs: Iterable[Job]) -> Counter[int]:
    totals: Counter[int] = Counter()
    for job in jobs:
        totals[WAVES[job.stage]] += round(job.cost.flops)
    return totals


def requests(job: Job, machine: Machine, waves: Counter[int], attempt: int = 1) -> dict[str, int]:
    """Depends on the whole study, not on what is left of it: a resumed job keeps its threads."""
    cost = job.cost
    gpus = 0 if machine.gpu_slots == 0 else cost.gpus
    if gpus:
        threads = cost.gpus * _threads_per_gpu(machine)
        # A small model cannot fill a GPU.
        rate = cost.gpus * min(max(cost.parameters * 3e5, 2e11), FLOPS_PER_GPU)
    else:
        threads = _cpu_threads(cost, machine, waves[WAVES[job.stage]])
        rate = threads * FLOPS_PER_THREAD
    # A retry gets more of both, as either may have run out.
    margin = min(1 + (attempt - 1) / 2, 2)
    return {
        "threads": threads,
        "mem_mb": math.ceil(margin * _bytes(cost) / 1e6),
        "runtime": min(math.ceil(margin * (15 + 1.5 * cost.flops / rate / 60)), LONGEST_MINUTES),
        "gpu": gpus,
    }


def _threads_per_gpu(machine: Machine) -> int:
    if machine.cores is None or machine.gpu_slots is None:
        return 2
    return max(1, min(4, machine.cores // machine.gpu_slots))


def _cpu_threads(cost: Cost, machine: Machine, wave_flops: int) -> int:
    """The job's share of the cores by its share of the work, up to what it can keep busy."""
    useful = min(cost.flops / 2e11, max(4, math.sqrt(cost.parameters) / 250))
    if machine.cores is None:
        share = float(MOST_CLUSTER_THREADS)
    else:
        share = machine.cores * cost.flops / max(wave_flops, 1) + 0.25
        if machine.most_jobs:
            share = max(share, machine.cores / machine.most_jobs)
    return max(1, cost.gpus, int(min(useful, share)))


def _bytes(cost: Cost) -> float:
    # In each process: libraries and their compiled kernels; then weights, gradients, two moments
    # and a copy of them while saving.
    per_process = 2.5e9 + 32 * cost.parameters + 1.5 * cost.extra_bytes
    return per_process * max(cost.gpus, 1)
