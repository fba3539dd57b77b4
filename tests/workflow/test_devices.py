"""GPUs, ranks and threads. The jobs only report what they were given, so no GPU is needed."""

import os
import signal

import pytest

from lexgraft.running.allocation import Machine, flops_by_wave, requests
from lexgraft.running.locks import holding_gpus, visible_gpus
from lexgraft.store.job import Cost, Job
from workflow.projects import Project, is_alive, wait_until

ONE_GPU = {"cost": {"gpus": 1}}


def test_each_job_holds_its_own_gpu_across_runs_and_a_kill_frees_it(toy):
    toy.env["CUDA_VISIBLE_DEVICES"] = "2,3"
    toy.plan(a=ONE_GPU, b=ONE_GPU, c=ONE_GPU)
    toy.tell("hold", "a", "b", "c", "d")
    first = toy.start("--cores", 4)
    running = toy.wait_for_starts(2, first)
    assert {start["CUDA_VISIBLE_DEVICES"] for start in running} == {"2", "3"}

    toy.plan(d=ONE_GPU)
    second = toy.start("--cores", 4, "--config", "study=other")
    logs = toy.folder / "results/other/jobs/pretrain"
    wait_until(lambda: any("waiting for 1 of" in log.read_text() for log in logs.glob("*.log")))
    assert len(toy.starts()) == 2
    assert len(list(toy.folder.glob("results/toy/jobs/pretrain/*.log"))) == 2

    first.kill()
    os.kill(running[1]["pid"], signal.SIGKILL)
    third = toy.wait_for_starts(3, second)[2]
    assert (third["key"], third["CUDA_VISIBLE_DEVICES"]) == (
        "d",
        running[1]["CUDA_VISIBLE_DEVICES"],
    )


def test_a_job_that_wants_more_gpus_than_there_are_takes_what_there_is(toy):
    toy.env["CUDA_VISIBLE_DEVICES"] = "5"
    toy.plan(a={"cost": {"gpus": 4}}, b={"stage": "corpus"})
    toy.snakemake()
    given = sorted((start["key"], start["CUDA_VISIBLE_DEVICES"]) for start in toy.starts())
    assert given == [("a", "5"), ("b", "")]


def test_a_card_is_shared_only_when_all_are_in_use(monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,GPU-ab")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with holding_gpus(1, 2) as a, holding_gpus(1, 2) as b, holding_gpus(8, 2) as c:
        assert (a, b, c) == (["4"], ["GPU-ab"], ["4", "GPU-ab"])


@pytest.mark.parametrize("hidden", ["", "-1", "NoDevFiles"])
def test_hidden_gpus_are_not_used(monkeypatch, hidden):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", hidden)
    assert visible_gpus() == []


def test_jobs_keep_to_their_threads_and_stay_offline(toy):
    toy.env["RAYON_NUM_THREADS"] = "64"
    toy.plan(large={"cost": {"flops": 1e15, "gpus": 1}}, small={"stage": "corpus"})
    toy.snakemake()
    threads = {s["key"]: (s["OMP_NUM_THREADS"], s["RAYON_NUM_THREADS"]) for s in toy.starts()}
    assert threads == {"large": ("2", "2"), "small": ("1", "1")}
    assert {start["HF_HUB_OFFLINE"] for start in toy.starts()} == {"1"}


def test_a_limit_on_local_jobs_is_no_cluster(toy):
    toy.plan(large={"cost": {"flops": 1e18, "parameters": 10**8, "gpus": 1}})
    toy.finish(toy.start("--cores", 16, "--jobs", 4))
    assert [start["OMP_NUM_THREADS"] for start in toy.starts()] == ["16"]


def test_a_granted_gpu_that_is_not_there_stops_the_job(toy):
    toy.plan(a=ONE_GPU)
    assert "`--resources gpu=0`" in toy.snakemake("--resources", "gpu=1", succeeds=False)
    assert not toy.starts()


def test_a_gpu_that_torch_cannot_use_stops_training_and_the_remedy_works(tmp_path):
    project = Project(tmp_path / "project")
    project.copy_checkout()
    language = {"generator": "zipf", "vocab_size": 20, "sentences": 50}
    encoder = {"language": "l1", "layers": 1, "width": 16, "tokens": 300}
    project.configure(
        {"study": "s", "seeds": [0], "languages": {"l1": language}, "encoders": {"e": encoder}}
    )
    # No machine has this card, so the test also holds where there are real ones.
    project.env["CUDA_VISIBLE_DEVICES"] = "99"
    text = project.snakemake("--until", "pretrain", succeeds=False)
    assert "cannot use the GPU" in text and "Install the wheel" in text and "gpu=0" in text
    assert "Traceback" not in text and not list(project.store.glob("pretrain/*"))
    project.snakemake("--until", "pretrain", "--resources", "gpu=0")
    assert list(project.store.glob("pretrain/*"))


def test_ranks_die_with_their_job_and_only_the_first_is_published(toy):
    toy.plan(a={"cost": {"gpus": 2}})
    toy.tell("hold", "a")
    run = toy.start("--cores", 2)
    ranks = toy.wait_for_starts(2, run)
    os.killpg(run.pid, signal.SIGKILL)
    wait_until(lambda: not any(is_alive(start["pid"]) for start in ranks))

    toy.release()
    toy.snakemake()
    resumed = sorted((s["rank"], s["resumed"], s["OMP_NUM_THREADS"]) for s in toy.starts()[2:])
    assert resumed == [(0, True, "1"), (1, True, "1")]
    assert (toy.artifact("a") / "first-half").read_text() == "a by rank 0"


def asked(costs, machine, attempt=1):
    jobs = [Job("pretrain", "pretrain", "job", "0", {}, cost=cost) for cost in costs]
    return [requests(job, machine, flops_by_wave(jobs), attempt) for job in jobs]


SMALL = Cost(flops=1e13, parameters=10**6, gpus=1)
LARGE = Cost(flops=1e18, parameters=10**8, gpus=1)


@pytest.mark.parametrize(
    ("costs", "cores", "threads"),
    [
        ([SMALL] * 15, 2, [1] * 15),
        ([SMALL], 2, [2]),
        ([SMALL] * 3, 8, [2] * 3),
        ([SMALL], 64, [4]),
        ([LARGE, SMALL], 32, [32, 1]),
    ],
)
def test_threads_follow_the_cost_and_the_width_of_the_study(costs, cores, threads):
    assert [request["threads"] for request in asked(costs, Machine(cores, 0))] == threads


def test_the_few_jobs_that_may_run_at_once_share_all_cores():
    assert {request["threads"] for request in asked([SMALL] * 15, Machine(16, 0, 4))} == {4}


def test_cluster_requests_grow_with_the_job_and_with_a_retry():
    cluster = Machine(None, None)
    small, large, endless = asked([SMALL, LARGE, Cost(1e22, 10**9, gpus=4)], cluster)
    (retry,) = asked([LARGE], cluster, attempt=2)
    for name in ("mem_mb", "runtime"):
        assert small[name] < large[name] < retry[name]
    assert (endless["runtime"], endless["gpu"]) == (24 * 60, 4)
    assert asked([SMALL], Machine(None, 0))[0]["runtime"] > small["runtime"]
