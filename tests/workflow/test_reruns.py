"""What reruns after each kind of change, on a finished study of all real stages."""

import os
import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from lexgraft.running.causes import Causes
from lexgraft.running.planned import plan_config
from lexgraft.store.artifacts import STAGES
from running import run_study
from workflow.projects import Project
from workflow.studies import TRAINING, tiny_study, write_text


def study():
    """With a text file and a local model among its inputs."""
    config = tiny_study()
    config["languages"]["words"] = {"text": "words.txt", "tokenizer": {"vocab_size": 40}}
    config["encoders"]["local"] = {"pretrained": "local-model", "language": "alpha"}
    reader = {"encoders": ["local"], "language": "words", "init": "random", **TRAINING}
    config["embeddings"]["reader"] = reader
    return config


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished") / "project")
    project.copy_checkout()
    write_text(project.folder / "words.txt")
    encoder = run_study(tiny_study(), project.folder).artifact("pretrain")
    shutil.copytree(encoder, project.folder / "local-model")
    run_study(study(), project.folder)
    project.configure(study())
    assert re.findall(r"rule (\w+):", project.snakemake("--printshellcmds")) == ["report", "all"]
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy in another place, whose files all have new times."""
    copy = Project(tmp_path / "copy")
    shutil.copytree(finished.folder, copy.folder, symlinks=True, copy_function=shutil.copy)
    yield copy
    copy.stop()


def planned(project, config):
    """The labels of the training jobs that would run, and every cause that `plan` would give."""
    project.configure(config)
    with chdir(project.folder):
        study = plan_config(Path("config.yaml"), {})
        causes = Causes(study)
        reasons = {cause for job in study.pending for cause in causes.of(job).split("; ")}
        nodes = [node for node in study.plan.nodes if node.job in study.pending]
        return nodes, {reason for reason in reasons if not reason.startswith("follows")}


def models(nodes):
    """Each training job as `<stage> <the model's path>`."""
    keys = ("encoder", "finetuning", "embeddings")
    return {
        f"{node.job.stage} {'/'.join(filter(None, map(node.labels.columns().get, keys)))}"
        for node in nodes
        if node.job.stage != "corpus"
    }


def reversed_keys(values):
    if isinstance(values, dict):
        return {key: reversed_keys(values[key]) for key in reversed(values)}
    return values


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


ALL_OF_SMALL = {
    "pretrain small",
    "embed small/graft",
    "finetune small/tagger",
    "swap small/tagger/graft",
    "probe small",
}
EXPORTS = {"export small", "export small/graft"}


def test_nothing_reruns_after_changes_that_decide_nothing(project):
    shutil.rmtree(project.folder / ".snakemake")
    (project.folder / "data").mkdir()
    for name in ("words.txt", "local-model"):
        (project.folder / name).rename(project.folder / "data" / name)
    config = study() | {"data_dir": "data", "jobs_per_gpu": 3}
    config["encoders"]["small"] |= {"clip": 1, "feed_forward": 64, "devices": 2}
    project.configure(reversed_keys(config))
    edit(project.folder / "config.yaml", "seeds:", "# a comment\nseeds:")
    edit(project.code / "training" / "loop.py", '"""', '# a comment\n\n"""More words. ')
    assert "Nothing to be done" in project.snakemake("--cores", 8)


def test_a_changed_setting_reruns_exactly_what_follows(project):
    config = study()
    config["embeddings"]["graft"]["tokens"] = 1600
    nodes, causes = planned(project, config)
    assert models(nodes) == {"embed small/graft", "swap small/tagger/graft", "export small/graft"}
    assert causes == {"tokens: 1500 -> 1600"}
    assert project.scheduled() == {node.job.id for node in nodes} | {"report"}


def test_two_settings_that_trade_values_rerun(project):
    config = study()
    config["encoders"]["small"] |= {"layers": 2, "heads": 1}
    nodes, causes = planned(project, config)
    assert models(nodes) == ALL_OF_SMALL | EXPORTS
    assert causes == {"layers: 1 -> 2", "heads: 2 -> 1"}


def flip_last_bytes(path):
    """Keeps the file's size and modification time."""
    before, content = path.stat(), path.read_bytes()
    path.write_bytes(content[:-5] + bytes([content[-5] ^ 1]) + content[-4:])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_changed_data_of_the_same_size_reruns(project):
    assert not planned(project, study())[0]
    flip_last_bytes(project.folder / "words.txt")
    nodes, causes = planned(project, study())
    assert models(nodes) == {"embed local/reader", "export local/reader"}
    assert causes == {f"data changed: {project.folder.resolve() / 'words.txt'}"}


def test_changed_local_weights_of_the_same_size_rerun(project):
    assert not planned(project, study())[0]
    flip_last_bytes(project.folder / "local-model" / "encoder.safetensors")
    nodes, causes = planned(project, study())
    assert models(nodes) == {"pretrain local", "embed local/reader", "export local/reader"}
    assert causes == {"model changed: local-model"}


def test_a_new_seed_runs_only_its_own_jobs(project):
    nodes, causes = planned(project, study() | {"seeds": [1, 0]})
    assert models(nodes) == ALL_OF_SMALL | {"embed local/reader"}
    assert {node.labels.seed for node in nodes} == {1}
    assert causes == {"not in the store"}


def test_a_new_language_runs_only_its_own_jobs(project):
    config = study()
    config["languages"]["gamma"] = config["languages"]["beta"] | {"seed": 3}
    config["embeddings"]["third"] = config["embeddings"]["graft"] | {"language": "gamma"}
    nodes, _ = planned(project, config)
    assert models(nodes) == {"embed small/third", "swap small/tagger/third", "export small/third"}


def test_another_study_with_other_names_shares_every_job(project):
    config = tiny_study() | {"study": "other"}
    config["encoders"] = {"renamed": config["encoders"]["small"]}
    config["embeddings"] = {"l2": config["embeddings"]["graft"] | {"encoders": ["renamed"]}}
    del config["finetuning"], config["probes"]
    project.configure(config, "other.yaml")
    assert project.scheduled("--configfile", "other.yaml", "--config", "seeds=[0]") == {"report"}


@pytest.mark.parametrize(
    ("module", "stages"),
    [
        ("reporting/templates/report.css", set()),
        ("reporting/metrics.py", set()),
        ("probing/fitting.py", {"probe"}),
        ("models/language_export.py", {"export"}),
        ("training/loop.py", {"pretrain", "embed", "finetune", "swap", "probe", "export"}),
    ],
)
def test_edited_code_reruns_the_stages_that_use_it(project, module, stages):
    with (project.code / module).open("a") as file:
        file.write("\nEDITED = True\n")
    text = project.lexgraft("plan")
    assert set(re.findall(r"^run +(\w+)", text, re.MULTILINE)) == stages | {"report"}
    assert (f"code changed: {module}" in text) == bool(stages)


def test_snakemakes_own_options_see_the_whole_study(project):
    jobs = {
        f"{path.parent.name}/{path.stem}" for path in project.folder.glob("results/*/jobs/*/*.done")
    }
    assert {job.split("/")[0] for job in jobs} == set(STAGES)
    summary, graph = project.snakemake("--summary"), project.snakemake("--dag")
    assert all(job in summary for job in jobs)
    assert graph.count("[label") == len(jobs) + 2
    # When forcing, Snakemake also compares the markers' times, which the copy has shuffled.
    for marker in project.folder.glob("results/*/jobs/*/*.done"):
        os.utime(marker, (1e9, 1e9))
    forced = project.scheduled("--forcerun", "pretrain", "--until", "embed")
    assert forced == {job for job in jobs if job.startswith(("pretrain/", "embed/"))}
    assert not list(project.store.glob(".work/*")), "a dry run forces nothing"
    project.snakemake("--report", "snakemake.html")
    assert "metrics.parquet" in (project.folder / "snakemake.html").read_text()
