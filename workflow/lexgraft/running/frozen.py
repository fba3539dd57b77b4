"""A job as plain JSON, so that it runs as planned whatever happens to the config meanwhile."""

from pathlib import Path
from typing import Any

from lexgraft.store.artifacts import Store
from lexgraft.store.fingerprint import code_fingerprint, module_digests
from lexgraft.store.job import Job
from lexgraft.store.manifest import write_json

Frozen = dict[str, Any]


def freeze(job: Job, store: Store, path: Path, jobs_per_gpu: int = 1, **granted: int) -> None:
    """`granted` is what Snakemake gave the job: `threads`, `mem_mb`, `runtime` and `gpu`."""
    frozen = {
        "id": job.id,
        "script": job.script,
        "settings": job.settings,
        "seed": job.seed,
        "inputs": {role: source.id for role, source in job.inputs.items()},
        "code": code_fingerprint(job.script),
        "modules": module_digests(job.script),
        "store": str(store.root.absolute()),
        "gpus": job.cost.gpus,
        "jobs_per_gpu": jobs_per_gpu,
        **granted,
    }
    # The order of keys is not in the hash, so it must not reach the script either.
    write_json(path, frozen, sort_keys=True)
