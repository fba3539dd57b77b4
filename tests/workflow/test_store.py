"""Hashes, publication and saved state, on jobs that run in the test's process."""

import errno
import itertools
import json
import os
import sys
import types
import uuid
from contextlib import suppress

import pytest
from pydantic import BaseModel

from lexgraft.errors import UserError
from lexgraft.planning.plan import Plan
from lexgraft.running.progress import ProgressWriter, describe_progress
from lexgraft.spec.labels import Labels
from lexgraft.store.artifacts import Store
from lexgraft.store.manifest import read_json, read_manifest
from running import run_plan


class Values(BaseModel):
    rate: float | int = 1
    weights: dict[str, int | None] = {}


class Later(Values):
    option: int | None = None


def add(plan, settings, name="a", **rest):
    return plan.add("corpus", "generate", name, settings, labels=Labels(), **rest).job


@pytest.fixture
def script(monkeypatch):
    """Writes other bytes on each call, and notes whether it found saved state."""

    def run(work):
        module.resumed.append((work.scratch / "state").exists())
        (work.scratch / "state").touch()
        if work.inputs and module.failing:
            raise RuntimeError("broken off")
        for name in ("one", "two"):
            (work.output / name).write_text(uuid.uuid4().hex)

    module = types.SimpleNamespace(run=run, resumed=[], failing=False)
    monkeypatch.setitem(sys.modules, "lexgraft.stages.generate", module)
    return module


def test_equal_settings_have_one_hash_however_they_are_written():
    plan = Plan()
    add(plan, Values(weights={"a": 1, "b": 2}))
    add(plan, Later(rate=1.0, weights={"b": 2, "a": 1}), name="other")
    assert len(plan.jobs) == 1
    add(plan, Values(weights={"a": 2, "b": 1}))
    add(plan, Values(weights={"a": 1, "b": 2, "c": None}))
    add(plan, Values(weights={"a": 1, "b": 2}), seed=0)
    assert len(plan.jobs) == 4


@pytest.mark.parametrize("name", ["../..", "a/b c", "$(x);'", "-rf", "日本語" * 99, "x" * 300, ""])
def test_any_name_gives_a_plain_folder(name):
    folder = add(Plan(), Values(), name).id.removeprefix("corpus/")
    assert len(folder) < 100
    assert folder[0] not in ".-"
    assert folder.isascii()
    assert all(character.isalnum() or character in "._+-" for character in folder)


def test_saved_state_is_dropped_when_an_input_is_rebuilt_or_the_job_is_forced(script, tmp_path):
    plan, store = Plan(), Store(tmp_path)
    source = add(plan, Values())
    job = add(plan, Values(), inputs={"source": source})
    script.failing = True
    for forced, resumed in [
        (None, False),
        (None, True),
        (source, False),
        (job, False),
        (None, True),
    ]:
        if forced:
            store.force(forced.digest)
        with pytest.raises(RuntimeError):
            run_plan(plan, tmp_path)
        assert script.resumed[-1] == resumed


class FailingDisk:
    """Refuses every change to a folder after a given number, as a full disk or a kill would."""

    EVENTS = ("open", "os.rename", "os.mkdir", "os.remove", "os.rmdir")

    def __init__(self):
        self.folder, self.left = None, 0
        sys.addaudithook(self.hook)

    def hook(self, event, arguments):
        if self.folder and event in self.EVENTS and ".locks" not in str(arguments[0]):
            reading = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            # A folder's tree is removed by names relative to it.
            if not reading and (event != "open" or self.folder in str(arguments[0])):
                self.left -= 1
                if self.left < 0:
                    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_failure_at_any_write_leaves_a_whole_artifact_or_none(script, tmp_path, rebuild):
    plan, disk = Plan(), FailingDisk()
    job = add(plan, Values())
    for allowed in itertools.count():
        store = Store(tmp_path / str(allowed))
        if rebuild:
            run_plan(plan, store.root).force(job.digest)
        disk.folder, disk.left = str(store.root), allowed
        try:
            with suppress(OSError):
                run_plan(plan, store.root)
        finally:
            disk.folder = None
        for folder in store.folders().values():
            assert {path.name for path in folder.iterdir()} == {
                "one",
                "two",
                "metrics.parquet",
                "manifest.json",
            }
        assert run_plan(plan, store.root).finished([job])
        if disk.left >= 0:
            break
    assert allowed > 15


def test_a_manifest_from_a_later_version_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match="format 2"):
        read_manifest(tmp_path)


def test_time_left_counts_only_this_attempts_steps(tmp_path, monkeypatch):
    clock = iter([100, 130])
    monkeypatch.setattr(
        "lexgraft.running.progress.time", types.SimpleNamespace(monotonic=clock.__next__)
    )
    progress = ProgressWriter(tmp_path, "pretrain/a")
    progress(50, 100, 3.0)
    progress(60, 100, None)
    job = read_json(tmp_path / "progress.json") | {"running": True}
    assert describe_progress(job) == "pretrain/a  60%  loss 3.000  0:02:00 left"
