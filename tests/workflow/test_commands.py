"""`lexgraft init`, `status` and `prune`, and what a run prints."""

import os
import re
import signal
import time
from pathlib import Path

import pytest

from lexgraft.cli.__main__ import main
from lexgraft.cli.init import shipped_studies
from workflow.projects import is_alive, wait_until


@pytest.mark.parametrize("study", shipped_studies())
def test_init_writes_a_project(tmp_path, study):
    main(["init", str(tmp_path), "--study", study])
    assert f"\nstudy: {study}" in "\n" + (tmp_path / "config.yaml").read_text()
    assert (tmp_path / "Snakefile").exists()
    assert {path.parent.name for path in tmp_path.glob("profiles/*/*")} == {"default", "slurm"}


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "config.yaml").write_text("study: mine")
    with pytest.raises(SystemExit, match=r"would overwrite .*config\.yaml"):
        main(["init", str(tmp_path)])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["study: mine"]


def test_status_and_the_terminal_follow_a_running_job(toy):
    toy.plan(a={}, b={"inputs": ["a"]})
    terminal = toy.code / "running" / "terminal.py"
    terminal.write_text(terminal.read_text() + "SHOW_PROGRESS_SECONDS = 0.2\n")
    toy.tell("hold", "b")
    run = toy.start("--cores", 2)
    job = toy.wait_for_starts(2, run)[1]
    wait_until(lambda: "25%  loss 2.500" in run.output.read_text())
    running, summary = toy.lexgraft("status").splitlines()
    assert running.startswith("running pretrain/b-")
    assert running.endswith("25%  loss 2.500")
    assert "1 of 2 jobs finished" in summary

    os.killpg(run.pid, signal.SIGKILL)
    wait_until(lambda: not is_alive(job["pid"]))
    assert toy.lexgraft("status").startswith("stopped pretrain/b-")


def test_the_terminal_has_a_line_for_each_job_and_the_log_has_the_rest(toy):
    toy.plan(a={}, b={"stage": "embed", "inputs": ["a"]})
    assert "Report:" not in toy.snakemake("--until", "pretrain")
    lines = toy.snakemake().splitlines()
    ended = [line.split()[1:] for line in lines if re.match(r"\d+:\d\d:\d\d ", line)]
    assert ended == [["1/2", f"embed/{toy.artifact('b').name}"], ["2/2", "report"]]
    assert "toy: 2 to run, 1 cached" in lines and len(lines) <= 8, lines
    assert lines[-2] == "Report: results/toy/report.html"
    assert "rule embed:" in Path(lines[-1].removeprefix("Complete log(s): ")).read_text()
    assert "Report: results/toy/report.html" in toy.snakemake()
    assert "rule report:" in toy.snakemake("--printshellcmds", "--forcerun", "report")


def test_the_scheduler_rests_while_a_job_runs(toy):
    toy.plan(a={}, b={})
    toy.tell("hold", "a", "b")
    run = toy.start("--cores", 1, "--verbose")
    toy.wait_for_starts(1, run)
    # Snakemake's timer would fire every second.
    time.sleep(2.5)
    assert run.output.read_text().count("Resources before job selection") == 1


def test_prune_deletes_only_when_told_and_only_what_no_study_needs(toy):
    def stored():
        return {path.name.split("-")[0] for path in toy.store.glob("pretrain/*")}

    toy.plan(old={}, borrowed={}, kept={})
    toy.snakemake()
    toy.plan(others={})
    toy.snakemake("--config", "study=other")
    toy.plan(kept={}, new={"data": str(toy.artifact("borrowed") / "result")})
    toy.lexgraft("prune", "--delete")
    assert stored() == {"old", "borrowed", "kept", "others"}, "the report still shows `old`"

    toy.snakemake()
    listed = [line for line in toy.lexgraft("prune").splitlines() if " MB  " in line]
    assert [line.split()[-1] for line in listed] == [
        str(toy.artifact("old").relative_to(toy.folder))
    ]
    assert "old" in stored()
    toy.lexgraft("prune", "--delete", "--forget", "other")
    assert stored() == {"borrowed", "kept", "new"}
    assert (toy.store / ".checksums" / "data.json").exists()
