"""`lexgraft accept`, after an upgrade that changes the code of every job."""

import shutil
from pathlib import Path

import pytest

from lexgraft.cli.__main__ import main
from lexgraft.running.planned import plan_config
from lexgraft.store.fingerprint import code_fingerprint, digest
from lexgraft.store.manifest import read_manifest
from running import run_study
from workflow.projects import Project
from workflow.studies import tiny_study, write_text


def study():
    """With a `data_dir`, and a tokenizer whose inputs are ordered by their hashes."""
    config = tiny_study() | {"data_dir": "data", "probes": {}}
    config["languages"] |= {name: {"text": f"{name}.txt"} for name in ("one", "two")}
    joint = {"language": ["one", "two"], "tokenizer": {"vocab_size": 40}}
    config["encoders"]["joint"] = config["encoders"]["small"] | joint
    return config


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    (folder / "data").mkdir()
    write_text(folder / "data/one.txt")
    (folder / "data/two.txt").write_text((folder / "data/one.txt").read_text().replace("o", "a"))
    run_study(study(), folder)
    return folder


@pytest.fixture
def upgrade(monkeypatch):
    def upgrade(version):
        for module in ("planning.plan", "running.runner", "running.accepting"):
            monkeypatch.setattr(
                f"lexgraft.{module}.code_fingerprint",
                lambda script: digest([code_fingerprint(script), version]),
            )

    return upgrade


@pytest.fixture
def project(built, tmp_path, monkeypatch, upgrade):
    project = Project(tmp_path / "project")
    shutil.copytree(built, project.folder)
    project.configure(study())
    monkeypatch.chdir(project.folder)
    upgrade(1)
    return project


def planned():
    return plan_config(Path("config.yaml"), {})


def pending_stages():
    return {job.stage for job in planned().pending}


def test_the_command_that_plan_names_keeps_every_job_through_many_upgrades(
    project, upgrade, capsys
):
    project.configure(study(), "my study.yaml")
    main(["plan", "--configfile", "my study.yaml"])
    stages = "corpus pretrain embed finetune swap export"
    named = f"lexgraft accept {stages} --configfile 'my study.yaml'\n"
    assert named in capsys.readouterr().out
    for version in range(1, 7):
        upgrade(version)
        assert not planned().finished
        main(["accept", *stages.split()])
        assert not planned().pending
        main(["prune", "--delete"])
        assert planned().store.folders().keys() == planned().finished.keys()
    main(["plan"])
    assert "lexgraft accept" not in capsys.readouterr().out


def test_only_the_chosen_stage_and_its_inputs_are_kept_and_the_report_says_so(project):
    (earlier,) = project.store.glob("pretrain/small-*")
    main(["accept", "pretrain"])
    assert pending_stages() == {"corpus", "embed", "finetune", "swap", "export"}
    finished = run_study(study(), ".", report=True)
    kept = finished.artifact("pretrain", encoder="small")
    before, now = read_manifest(earlier), read_manifest(kept)
    assert now["accepted"]["from"] == f"pretrain/{earlier.name}" != f"pretrain/{kept.name}"
    assert all(now[key] == before[key] for key in ("finished", "code", "checksum"))
    assert "accepted" not in read_manifest(finished.artifact("embed"))
    assert "An earlier version of lexgraft" in (finished.folder / "report.html").read_text()
    assert kept.name in (finished.folder / "tables/accepted.csv").read_text()


def test_inputs_that_were_rebuilt_to_the_same_bytes_do_not_stand_in_the_way(project):
    run_study(study() | {"encoders": {}, "embeddings": {}, "finetuning": {}}, ".")
    main(["accept", "pretrain"])
    assert "pretrain" not in pending_stages()


@pytest.mark.parametrize("change", ["setting", "data", "damage", "forced"])
def test_a_job_that_differs_in_more_than_code_is_not_accepted(project, change, capsys):
    config = study()
    if change == "setting":
        config["encoders"]["joint"]["patience"] = 2
    elif change == "data":
        with Path("data/two.txt").open("a") as file:
            file.write("seis\n")
    elif change == "damage":
        (weights,) = project.store.glob("pretrain/joint-*/encoder.safetensors")
        weights.write_bytes(bytes(weights.stat().st_size))
    else:
        planned().store.force(next(j.digest for j in planned().pending if j.name == "joint"))
    project.configure(config)
    main(["accept", "pretrain"])
    assert [job.name for job in planned().pending if job.stage == "pretrain"] == ["joint"]
    assert "1 of these stages still to run" in capsys.readouterr().out


def test_a_job_is_not_accepted_on_an_input_that_came_out_different(toy):
    toy.plan(text={"stage": "corpus", "random": True}, a={"inputs": ["text"]})
    toy.snakemake()
    with (toy.code / "stages" / "toy.py").open("a") as file:
        file.write("EDITED = True\n")
    before = set(toy.store.glob("corpus/*"))
    toy.snakemake("--until", "corpus")
    assert "0 accepted" in toy.lexgraft("accept", "pretrain")

    shutil.rmtree(*set(toy.store.glob("corpus/*")) - before)
    assert "2 accepted" in toy.lexgraft("accept", "pretrain")
    toy.snakemake()
    assert toy.started() == ["text", "a", "text"]
    manifests = map(read_manifest, toy.store.glob("pretrain/*"))
    assert [m["accepted"]["edited"] for m in manifests if "accepted" in m] == [["stages/toy.py"]]
