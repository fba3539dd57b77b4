"""Kills, failures and second runs, through the plain `snakemake` command."""

import hashlib
import os
import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from workflow.projects import is_alive, wait_until


@pytest.mark.parametrize("kill", [signal.SIGTERM, signal.SIGKILL], ids=lambda kill: kill.name)
def test_the_same_command_carries_on_after_a_kill(toy, kill):
    toy.plan(a={})
    toy.tell("hold", "a")
    run = toy.start("--cores", 2)
    (first,) = toy.wait_for_starts(1, run)
    os.killpg(run.pid, kill)
    run.wait()
    wait_until(lambda: not is_alive(first["pid"]))
    assert not list(toy.store.glob("pretrain/*"))

    toy.release()
    toy.snakemake()
    second = toy.starts()[1]
    assert (first["resumed"], second["resumed"], second["output"]) == (False, True, [])
    assert toy.report() == ["a"]
    assert not list(toy.store.glob(".work/*"))


def test_a_job_that_outlives_its_snakemake_is_waited_for(toy):
    toy.plan(a={})
    toy.tell("hold", "a")
    first = toy.start("--cores", 2)
    toy.wait_for_starts(1, first)
    first.kill()
    second = toy.start("--cores", 2)
    logs = toy.folder / "results/toy/jobs/pretrain"
    wait_until(lambda: any("waiting for another" in log.read_text() for log in logs.glob("*.log")))
    toy.release()
    toy.finish(second)
    assert toy.started() == toy.report() == ["a"]


def test_runs_at_the_same_time_share_the_work(toy):
    toy.plan(a={"random": True}, b={"inputs": ["a"]})
    toy.tell("hold", "a")
    first = toy.start("--cores", 2)
    toy.wait_for_starts(1, first)
    same = toy.start("--cores", 2)
    other = toy.start("--cores", 2, "--printshellcmds", "--config", "study=other")
    wait_until(lambda: "Another run of the study toy" in same.output.read_text())
    wait_until(lambda: "rule pretrain" in other.output.read_text())
    toy.release()
    for run in (first, same, other):
        toy.finish(run)
    assert toy.started() == ["a", "b"]
    assert toy.report("other") == toy.report()


def test_failures_show_their_cause_and_keep_going_runs_the_rest(toy):
    toy.plan(a={}, b={}, c={}, d={"inputs": ["a"]})
    toy.tell("fail", "a")
    toy.tell("full", "b")
    text = toy.snakemake("--keep-going", succeeds=False)
    assert "a was told to fail" in text
    assert "No space left on device. Free some space" in text
    assert "Traceback" not in text
    assert [path.name[0] for path in toy.store.glob("pretrain/*")] == ["c"]
    assert not (toy.folder / "results/toy/report.html").exists()


def test_edits_during_a_run_never_end_up_under_the_earlier_hash(toy):
    toy.plan(a={}, b={"inputs": ["a"]}, c={"inputs": ["a"], "data": "data.txt"})
    (toy.folder / "data.txt").write_text("one")
    toy.tell("hold", "a")
    run = toy.start("--cores", 2, "--keep-going")
    toy.wait_for_starts(1, run)
    script = toy.code / "stages" / "toy.py"
    script.write_text(script.read_text().replace("key + noise", "'edited'"))
    (toy.folder / "data.txt").write_text("two")
    toy.release()
    assert "data.txt has changed since planning" in toy.finish(run, succeeds=False)
    assert (toy.artifact("b") / "result").read_text() == "a b"
    assert not list(toy.store.glob("pretrain/c-*"))


def test_data_is_fetched_by_snakemake_itself_and_not_in_a_dry_run(toy, tmp_path):
    (tmp_path / "text.txt").write_bytes(b"words")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/text.txt"
        pin = {"path": "text.txt", "url": url, "sha256": hashlib.sha256(b"words").hexdigest()}
        toy.plan(a={}, b={"inputs": ["a"], "data": pin})
        toy.snakemake("--dry-run")
        assert not list(toy.store.rglob("text.txt"))
        toy.tell("hold", "a")
        run = toy.start("--cores", 2)
        toy.wait_for_starts(1, run)
        server.shutdown()
    toy.release()
    toy.finish(run)
    assert toy.started() == ["a", "b"]


def test_a_bad_config_stops_before_any_job_without_a_traceback(toy):
    toy.plan(a={})
    toy.configure({"study": "toy", "seed": [1]})
    text = toy.snakemake(succeeds=False)
    assert "seeds" in text
    assert "Traceback" not in text
    assert "Snakefile" not in text
    assert not toy.starts()
