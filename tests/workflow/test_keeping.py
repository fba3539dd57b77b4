"""What is never lost or mixed up: finished results, the user's files, and damaged artifacts."""

import json
import os
import shutil
import stat
from pathlib import Path

import pandas as pd
import pytest

from lexgraft.cli.__main__ import main
from lexgraft.errors import UserError
from lexgraft.running.planned import plan_config
from lexgraft.running.records import record_report
from lexgraft.running.references import record_run
from lexgraft.store import checksums
from lexgraft.store.artifacts import Store
from lexgraft.store.manifest import read_json, write_json
from running import run_plan, run_study
from workflow.projects import Project
from workflow.studies import tiny_study


def study(**changes):
    return tiny_study() | {"probes": {}} | changes


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    umask = os.umask(0o022)
    try:
        run_study(study(), folder)
    finally:
        os.umask(umask)
    return folder


@pytest.fixture
def project(built, tmp_path, monkeypatch):
    project = Project(tmp_path / "project")
    shutil.copytree(built, project.folder)
    project.configure(study())
    monkeypatch.chdir(project.folder)
    return project


def planned(name="config.yaml", **overrides):
    return plan_config(Path(name), overrides)


def only(pattern):
    (path,) = Path("results/store").glob(pattern)
    return path


def stored():
    return set(Store(Path("results/store")).folders().values())


def with_one_checksum(folder):
    """As the first release wrote manifests."""
    manifest = read_json(folder / "manifest.json")
    del manifest["sha256"]
    write_json(folder / "manifest.json", manifest)


def zero_the_end(path):
    before = path.stat()
    path.write_bytes(path.read_bytes()[:-64] + bytes(64))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def prune(*options):
    main(["prune", "--delete", *options])


def test_the_last_report_keeps_its_jobs_until_a_newer_run_has_finished(toy):
    toy.plan(old={})
    toy.snakemake()
    toy.plan(text={"stage": "corpus"}, new={})
    toy.snakemake("--until", "corpus")
    toy.tell("fail", "new")
    toy.snakemake(succeeds=False)
    toy.lexgraft("prune", "--delete")
    assert toy.artifact("old")
    toy.release()
    toy.snakemake()
    toy.lexgraft("prune", "--delete")
    assert list(toy.store.glob("pretrain/*")) == [toy.artifact("new")]


def test_a_record_that_names_no_report_counts_as_a_finished_run(project):
    record_run(planned())
    record = only(".studies/*.json")
    write_json(record, {k: v for k, v in read_json(record).items() if k != "reported"})
    before = stored()
    project.configure(study(seeds=[1]))
    record_run(planned())
    prune()
    assert stored() == before


@pytest.mark.parametrize("pointer", ["link", "table"])
def test_what_a_results_folder_points_to_is_kept_with_its_inputs(project, pointer):
    encoder, ids = only("pretrain/*"), read_json(only("pretrain/*/manifest.json"))["upstream"]
    Path("results/earlier/models").mkdir(parents=True)
    if pointer == "link":
        Path("results/earlier/models/mine").symlink_to(encoder.absolute())
    else:
        table = pd.DataFrame({"artifact": [f"pretrain/{encoder.name}"]})
        table.to_parquet("results/earlier/metrics.parquet")
    project.configure({"study": "empty"})
    prune()
    assert {encoder, Path("results/store", ids["corpus0"]["id"])} <= stored()
    assert {folder.parent.name for folder in stored()} == {"corpus", "pretrain"}


def test_prune_touches_only_what_lexgraft_made(project):
    shutil.copytree("results/store", ".", dirs_exist_ok=True)
    (encoder,) = Path("pretrain").iterdir()
    shutil.copytree(encoder, f"{encoder}-backup")
    mine = {
        "corpus/notes.txt": "mine",
        "corpus/drafts/one.txt": "mine",
        "corpus/dump-0123456789ab/one.txt": "mine",
        "corpus/site-ba9876543210/manifest.json": '{"format": 1}',
        "corpus/list-aaaaaaaaaaaa/manifest.json": "[]",
        ".work/notes/one.txt": "mine",
        ".work/0123456789ab/one.txt": "mine",
        "checksums.json": "[]",
    }
    for name, text in (mine | {".work/cccccccccccc/attempt.json": "{}"}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    project.configure({"study": "empty", "store_dir": "."})
    prune()
    assert {name: Path(name).read_text() for name in mine} == mine
    assert list(Path("pretrain").iterdir()) == [Path(f"{encoder}-backup")]
    assert not Path(".work/cccccccccccc").exists()


def test_prune_keeps_an_artifact_that_holds_the_users_work(project, capsys):
    (only("swap/*") / "model" / "README.md").write_text("mine")
    zero_the_end(only("embed/*/lexicon.safetensors"))
    project.configure({"study": "empty"})
    prune()
    assert {folder.parent.name for folder in stored()} == {"embed", "swap"}
    assert "README.md was added or changed" in capsys.readouterr().out


def test_two_configs_cannot_share_a_study_name(toy):
    toy.plan(a={})
    toy.snakemake()
    toy.plan(b={})
    toy.configure({"study": "toy", "store_dir": "elsewhere"}, "second.yaml")
    text = toy.snakemake("--configfile", "second.yaml", succeeds=False)
    assert "holds the results of config.yaml, and second.yaml also has `study: toy`" in text
    assert (toy.report(), toy.started()) == (["a"], ["a"])


def test_a_study_name_is_free_once_its_config_is_renamed(project):
    record_run(planned())
    record_run(planned(project.folder / "config.yaml", seeds=[1]))
    shutil.copy("config.yaml", "second.yaml")
    with pytest.raises(UserError, match=r"results of config\.yaml"):
        record_run(planned("second.yaml"))
    Path("results/tiny/jobs/run.json").unlink()
    with pytest.raises(SystemExit, match=r"results of config\.yaml"):
        main(["plan", "--configfile", "second.yaml"])
    Path("config.yaml").unlink()
    second = planned("second.yaml")
    record_run(second)
    record_report(second.store, second.folder)
    assert read_json(only(".studies/*.json"))["configfile"] == "second.yaml"


def test_the_work_of_a_config_that_gave_up_its_folder_is_kept(project):
    record_run(planned())
    shutil.rmtree("results/tiny")
    project.configure({"study": "tiny"}, "second.yaml")
    before, second = stored(), planned("second.yaml")
    record_run(second)
    record_report(second.store, second.folder)
    prune("--configfile", "second.yaml")
    assert stored() == before


@pytest.mark.parametrize("one_checksum", [False, True])
def test_a_rebuild_keeps_what_the_user_added_and_edited(project, one_checksum):
    model = only("swap/*/model")
    if one_checksum:
        with_one_checksum(model.parent)
    made = (model / "config.json").read_text()
    (model / "notes").mkdir()
    (model / "notes" / "card.md").write_text("mine")
    assert not planned().pending
    for edit in ("first", "second"):
        (model / "config.json").write_text(json.dumps(json.loads(made) | {"mine": edit}))
        assert [job.stage for job in planned().pending] == ["swap"]
        run_study(study(), ".")
    assert (model / "config.json").read_text() == made
    assert (model / "notes" / "card.md").read_text() == "mine"
    kept = {path.name: read_json(path)["mine"] for path in model.glob("*.yours*")}
    assert kept == {"config.json.yours": "first", "config.json.yours1": "second"}
    assert not planned().pending


def test_the_users_file_outlives_a_publication_that_is_broken_off(project, monkeypatch):
    folder, current = only("swap/*"), planned()
    (folder / "card.md").write_text("mine")
    current.store.force(folder.name[-12:])
    rename = Path.rename

    def failing(path, target):
        if path.name == "output":
            raise OSError("broken off")
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", failing)
        with pytest.raises(OSError, match="broken off"):
            run_plan(current.plan, current.store.root)
    project.configure({"study": "empty"}, "empty.yaml")
    prune("--configfile", "empty.yaml")
    run_plan(current.plan, current.store.root)
    assert (folder / "card.md").read_text() == "mine"


@pytest.mark.parametrize("one_checksum", [False, True])
def test_weights_changed_at_the_same_size_and_time_are_rebuilt(project, one_checksum):
    weights = only("embed/*/lexicon.safetensors")
    if one_checksum:
        with_one_checksum(weights.parent)
    assert not planned().pending
    zero_the_end(weights)
    assert [job.stage for job in planned().pending] == ["embed", "swap", "export"]
    run_study(study(), ".")
    assert weights.read_bytes()[-64:] != bytes(64)


@pytest.mark.parametrize("one_checksum", [False, True])
def test_predict_refuses_changed_weights_and_takes_a_copy(project, one_checksum, capfd):
    model = only("swap/*/model")
    if one_checksum:
        with_one_checksum(model.parent)
    Path("link").symlink_to(model)
    Path("lines.txt").write_text("a b\n")
    zero_the_end(model / "model.safetensors")
    with pytest.raises(SystemExit, match="has changed since lexgraft wrote it"):
        main(["predict", "link", "lines.txt"])
    shutil.copytree(model, "copy")
    main(["predict", "copy", "lines.txt"])
    assert json.loads(capfd.readouterr().out)["line"] == 1


@pytest.mark.parametrize("by_path", [False, True])
def test_a_job_checks_what_it_reads_even_if_no_time_shows_the_damage(project, monkeypatch, by_path):
    weights, config = only("pretrain/*/encoder.safetensors"), study()
    zero_the_end(weights)
    monkeypatch.setattr("lexgraft.store.integrity._touched", lambda *_: [])
    config["embeddings"]["graft"]["tokens"] += 1
    if by_path:
        config["encoders"]["small"] = {"pretrained": str(weights.parent), "language": "alpha"}
    with pytest.raises(UserError, match=r"encoder\.safetensors has changed since"):
        run_study(config, ".")


def test_planning_reads_no_artifact_but_once_after_a_copy(built, project, monkeypatch):
    read, sha256 = [], checksums.content_sha256
    monkeypatch.setattr(checksums, "content_sha256", lambda path: read.append(path) or sha256(path))
    monkeypatch.setattr(checksums, "_has_settled", lambda _: True)
    assert not planned(store_dir=str(built / "results/store")).pending
    assert not read
    assert not planned().pending
    assert read
    read.clear()
    assert not planned().pending
    assert not read


def test_files_have_the_mode_that_the_umask_gives(built):
    files = [path for path in built.glob("results/store/[a-z]*/**/*") if path.is_file()]
    assert any(path.suffix == ".safetensors" for path in files)
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o644}
