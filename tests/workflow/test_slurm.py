"""On a real one-node SLURM, which `.ci/slurm start` sets up."""

import json
import subprocess
from pathlib import Path

import pytest

from workflow.projects import wait_until

pytestmark = pytest.mark.system

SUBMIT = ("--profile", "profiles/slurm", "--slurm-init-seconds-before-status-checks", 2)
POLL = ("--seconds-between-status-checks", 2)


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(autouse=True)
def cluster(toy):
    """Never a cluster that other people use."""
    if not Path("/var/tmp/lexgraft-slurm/slurmd.pid").exists():
        pytest.skip("needs the cluster of `.ci/slurm start`")
    del toy.env["CUDA_VISIBLE_DEVICES"]
    yield
    for job in {start["slurm"] for start in toy.starts()}:
        subprocess.run(["scancel", "--quiet", job], check=False)


def fields(job):
    words = slurm("scontrol", "show", "job", job).split()
    return dict(word.split("=", 1) for word in words if "=" in word)


def test_jobs_get_their_requests_and_survive_config_edits_and_the_time_limit(toy):
    cost = {"flops": 1e16, "parameters": 10**7, "gpus": 1}
    toy.plan(a={"cost": cost}, b={"stage": "swap", "inputs": ["a"]})
    toy.configure({"study": "toy"}, "mine.yaml")
    toy.tell("hold", "a")
    defaults = ("--default-resources", "slurm_partition=main")
    run = toy.start(*SUBMIT, *POLL, "--configfile", "mine.yaml", *defaults)
    (first,) = toy.wait_for_starts(1, run)
    (frozen,) = toy.folder.glob("results/toy/jobs/pretrain/*.json")
    asked = json.loads(frozen.read_text())
    assert asked["mem_mb"] > 2000
    assert asked["runtime"] > 60
    job = fields(first["slurm"])
    assert job["MinMemoryNode"] == f"{asked['mem_mb']}M"
    assert job["TimeLimit"] == "{:02}:{:02}:00".format(*divmod(asked["runtime"], 60))
    assert (job["TresPerJob"], job["NumTasks"]) == ("gres:gpu:1", "1")
    assert first["CUDA_VISIBLE_DEVICES"] in ("0", "1")
    assert first["OMP_NUM_THREADS"] == job["CPUs/Task"] == "2"

    for name in ("mine.yaml", "config.yaml", "toy.json"):
        (toy.folder / name).write_text("study: [half an edit")
    slurm("scontrol", "update", f"JobId={first['slurm']}", "EndTime=now+5")
    second = toy.wait_for_starts(2, run)[1]
    assert fields(first["slurm"])["JobState"] == "TIMEOUT"
    assert second["resumed"]

    # What pre-emption does to a job.
    slurm("scontrol", "requeue", second["slurm"])
    wait_until(lambda: fields(second["slurm"])["JobState"] == "PENDING")
    slurm("scontrol", "update", f"JobId={second['slurm']}", "StartTime=now+3")
    assert toy.wait_for_starts(3, run)[2]["resumed"]
    toy.release()
    toy.finish(run)
    assert toy.started() == ["a", "a", "a", "b"]
    assert toy.report() == ["a", "a b"]


def test_a_failure_on_a_node_shows_its_cause_and_a_cluster_needs_no_gpus(toy):
    toy.plan(a={"cost": {"gpus": 1}})
    toy.tell("fail", "a")
    run = toy.start(*SUBMIT, *POLL, "--retries", 0, "--resources", "gpu=0")
    assert "a was told to fail" in toy.finish(run, succeeds=False)
    (start,) = toy.starts()
    assert "TresPerJob" not in fields(start["slurm"])


def test_gpus_by_gres_and_a_partition_for_the_jobs_that_need_none(toy):
    toy.plan(a={"cost": {"gpus": 2}}, b={})
    defaults = ("gres=gpu:dummy:1", "slurm_partition=main", "cpu_slurm_partition=cpu")
    toy.finish(toy.start(*SUBMIT, *POLL, "--retries", 0, "--default-resources", *defaults))
    starts = {start["key"]: start for start in toy.starts()}
    assert [starts[key]["CUDA_VISIBLE_DEVICES"] for key in "ab"] == ["0,1", ""]
    with_gpus, without = (fields(starts[key]["slurm"]) for key in "ab")
    assert (with_gpus["Partition"], with_gpus["TresPerNode"]) == ("main", "gres:gpu:dummy:2")
    assert "TresPerJob" not in with_gpus
    assert without["Partition"] == "cpu"
    assert not {"TresPerJob", "TresPerNode"} & without.keys()


def test_a_job_with_two_gpus_is_one_task_with_a_rank_for_each(toy):
    toy.plan(a={"cost": {"gpus": 2}})
    toy.finish(toy.start(*SUBMIT, *POLL, "--retries", 0))
    starts = toy.starts()
    assert sorted((s["rank"], s["CUDA_VISIBLE_DEVICES"]) for s in starts) == [
        (0, "0,1"),
        (1, "0,1"),
    ]
    job = fields(starts[0]["slurm"])
    assert (job["TresPerJob"], job["NumTasks"], job["NumNodes"]) == ("gres:gpu:2", "1", "1")
