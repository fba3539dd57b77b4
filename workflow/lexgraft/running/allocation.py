"""Puts each job's requests in the terms of the executor that Snakemake was started with."""

from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any

from lexgraft.running.gpus import visible_gpus
from lexgraft.running.resources import Machine, flops_by_wave, requests
from lexgraft.running.snakemake_internals import Workflow, derived_resource
from lexgraft.store.job import Job

# As in `cpu_slurm_partition`: what a job without a GPU gets in place of the resource so named.
WITHOUT_GPU = "cpu_"
# Counts the GPUs of a job that asks by `gres`, as any `gpu` above 0 would be asked for again.
GRES_GPUS = "gres_gpus"

Resources = dict[str, Any]


class Allocation:
    def __init__(self, workflow: Workflow, jobs: Iterable[Job], jobs_per_gpu: int) -> None:
        self.workflow = workflow
        self.waves = flops_by_wave(jobs)
        self.jobs_per_gpu = jobs_per_gpu
        self.gpu_limit = workflow.gpu_limit

    @cached_property
    def machine(self) -> Machine:
        """Not before the Snakefile is read, as Snakemake chooses its executor after that."""
        if self.workflow.submits_jobs:
            return Machine(cores=None, gpu_slots=self.gpu_limit)
        slots = self.gpu_limit
        if slots is None and (slots := len(visible_gpus()) * self.jobs_per_gpu):
            # So that a job waiting for a GPU does not sit on cores.
            self.workflow.limit_resource("gpu", slots)
        cores, most_jobs = self.workflow.cores_and_jobs
        return Machine(cores or 1, slots, most_jobs)

    def requests(self, job: Job, attempt: int) -> dict[str, int]:
        return requests(job, self.machine, self.waves, attempt)

    def fit_to_jobs(self, rule: Any) -> None:
        """A user's resources hold for a whole rule, of whose jobs only some need a GPU."""
        names = {name for name in rule.resources if name in ("gres", "gpu_model")}
        for name in rule.resources:
            if name.startswith(WITHOUT_GPU):
                names |= {name, name.removeprefix(WITHOUT_GPU)}
        if not names:
            return
        names.add("gpu")
        given = {name: rule.resources.get(name) for name in names}
        if "gres" in names:
            names.add(GRES_GPUS)
            if self.gpu_limit:
                self.workflow.limit_resource(GRES_GPUS, self.gpu_limit)
        for name in sorted(names):
            rule.resources[name] = derived_resource(given, partial(self._fitted, name))

    def _fitted(self, name: str, values: Resources) -> Any:
        if self.gpu_limit is not None:
            values["gpu"] = min(values["gpu"], self.gpu_limit)
        return for_its_gpus(values).get(name)


def for_its_gpus(given: Resources) -> Resources:
    """A job's resources, naming its `gpu` count once and no GPU that it does not need."""
    fitted = {name: value for name, value in given.items() if not name.startswith(WITHOUT_GPU)}
    gpus = fitted["gpu"]
    kind, *details = str(fitted.get("gres")).split(":")
    if not gpus:
        fitted.pop("gpu_model", None)
        if kind == "gpu":
            del fitted["gres"]
        for name in given:
            if name.startswith(WITHOUT_GPU):
                fitted[name.removeprefix(WITHOUT_GPU)] = given[name]
    elif kind == "gpu":
        if details and details[-1].isdigit():
            details.pop()
        model = fitted.pop("gpu_model", None)
        parts = [kind, *(details or [model] * bool(model)), gpus]
        fitted |= {"gres": ":".join(map(str, parts)), "gpu": 0, GRES_GPUS: gpus}
    return fitted


def granted(rule_job: Any) -> dict[str, int]:
    """What Snakemake gave a job, after the user's overrides and limits."""
    resources = rule_job.resources
    return {
        "threads": rule_job.threads,
        "mem_mb": resources.get("mem_mb"),
        "runtime": resources.get("runtime"),
        "gpu": resources.get(GRES_GPUS) or resources.get("gpu"),
    }
