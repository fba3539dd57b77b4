"""What SLURM would be asked for, by the plugin's own spelling of a job's resources."""

import re
from types import SimpleNamespace

import pytest
from snakemake_executor_plugin_slurm.utils import set_gres_string

from lexgraft.running.allocation import for_its_gpus


class Resources(dict):
    __getattr__ = dict.__getitem__


def flags(resources):
    return set_gres_string(SimpleNamespace(resources=Resources(resources))).strip()


@pytest.mark.parametrize(
    ("given", "with_two", "with_none"),
    [
        ({}, "--gpus=2", ""),
        ({"gpu_model": "a100"}, "--gpus=a100:2", ""),
        ({"gres": "gpu"}, "--gres=gpu:2", ""),
        ({"gres": "gpu:1"}, "--gres=gpu:2", ""),
        ({"gres": "gpu:a100"}, "--gres=gpu:a100:2", ""),
        ({"gres": "gpu:a100:1"}, "--gres=gpu:a100:2", ""),
        ({"gres": "gpu:4090:1"}, "--gres=gpu:4090:2", ""),
        ({"gres": "gpu:1", "gpu_model": "a100"}, "--gres=gpu:a100:2", ""),
        ({"gres": "scratch:10"}, "--gres=scratch:10 --gpus=2", "--gres=scratch:10"),
    ],
)
def test_a_job_asks_once_for_the_gpus_that_it_needs(given, with_two, with_none):
    assert flags(for_its_gpus(given | {"gpu": 2})) == with_two
    assert flags(for_its_gpus(given | {"gpu": 0})) == with_none


def submitted(toy, *arguments):
    text = toy.finish(toy.start("--dry-run", "--profile", "profiles/slurm", *arguments))
    found = re.findall(r"wildcards: .*job=(\w+)-.*?(?:\n.*?)*?resources: (.*)", text)
    jobs = {name: dict(re.findall(r"(\w+)=([^,]+)", line)) for name, line in found}
    return {
        name: (job["slurm_partition"], flags(job | {"gpu": int(job["gpu"])}))
        for name, job in jobs.items()
    }


def test_the_jobs_of_one_rule_go_where_their_needs_say(toy):
    gpu = {"cost": {"gpus": 1}}
    toy.plan(trained=gpu, imported={}, probe={"stage": "probe", **gpu}, text={"stage": "corpus"})
    options = ["--set-resources", "probe:gres=gpu:t4:1", "--default-resources", "gpu_model=a100"]
    options += ["slurm_partition=gpu", "cpu_slurm_partition=cpu"]
    assert submitted(toy, *options) == {
        "trained": ("gpu", "--gpus=a100:1"),
        "imported": ("cpu", ""),
        "probe": ("gpu", "--gres=gpu:t4:1"),
        "text": ("cpu", ""),
    }
    assert set(submitted(toy, *options, "--resources", "gpu=0").values()) == {("cpu", "")}
