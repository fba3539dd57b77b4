"""Artifacts that are built a second time, on purpose or because they were lost."""

import os
import shutil
import signal


def test_forcerun_recomputes_the_job_and_what_follows_even_after_a_kill(toy):
    toy.plan(
        text={"stage": "corpus"},
        a={"inputs": ["text"], "random": True},
        b={"stage": "embed", "inputs": ["a"]},
    )
    toy.snakemake()
    before = toy.report()

    toy.tell("hold", "a")
    forced = toy.start("--cores", 2, "--forcerun", "pretrain")
    toy.wait_for_starts(4, forced)
    os.killpg(forced.pid, signal.SIGKILL)
    assert (toy.artifact("a") / "result").read_text() == before[1]

    toy.release()
    toy.snakemake()
    assert toy.started()[3:] == ["a", "a", "b"]
    assert [start["resumed"] for start in toy.starts()[3:]] == [False, True, False]
    after = toy.report()
    assert after[1] != before[1]
    assert after[2] == f"{after[1]} b"


def test_until_runs_a_chain_within_the_stage_and_nothing_later(toy):
    toy.plan(text={"stage": "corpus"}, ids={"stage": "corpus", "inputs": ["text"]}, a={})
    toy.snakemake("--until", "corpus")
    assert toy.started() == ["text", "ids"]


def test_what_follows_a_lost_artifact_reruns_only_if_it_comes_back_different(toy):
    toy.plan(same={}, other={"random": True}, a={"inputs": ["same"]}, b={"inputs": ["other"]})
    toy.snakemake()
    shutil.rmtree(toy.artifact("same"))
    (toy.artifact("other") / "result").unlink()
    toy.snakemake()
    assert sorted(toy.started()[4:]) == ["b", "other", "same"]
    assert toy.report()[3] == f"{toy.report()[1]} b"


def test_an_equal_job_under_another_name_is_shared_and_its_rebuild_reaches_both_reports(toy):
    first, second = {"key": "k", "random": True}, {"ü/../x y": {"key": "k", "random": True}}
    toy.plan(first=first)
    toy.snakemake()
    toy.plan(**second)
    assert toy.scheduled("--config", "study=other") == {"report"}
    toy.snakemake("--config", "study=other", "--forceall")
    assert list(toy.store.glob("pretrain/*")) == [toy.artifact("first")]
    assert toy.report("other") != toy.report()

    toy.plan(first=first)
    toy.snakemake()
    assert toy.started() == ["k", "k"]
    assert toy.report("other") == toy.report()


def test_changing_a_setting_back_reruns_only_the_report(toy):
    for key in ("one", "two", "one"):
        toy.plan(a={"key": key})
        toy.snakemake()
        assert toy.report() == [key]
        shutil.rmtree(toy.folder / ".snakemake")
    assert toy.started() == ["one", "two"]
