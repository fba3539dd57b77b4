"""From a wheel, from git and under conda. These download packages."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from workflow.projects import CHECKOUT, Project
from workflow.studies import pretraining, tiny_study

ONLY_FOR_PLANNING = {"requests", "ruamel-yaml", "snakemake", "snakemake-executor-plugin-slurm"}
ONLY_FOR_PLANNING |= {"tqdm", "urllib3"}


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def test_the_conda_environment_has_what_jobs_need_in_the_pinned_versions():
    environment = YAML(typ="safe").load(CHECKOUT / "envs" / "lexgraft.yaml")
    pins = (CHECKOUT / "envs" / "pins.txt").read_text().split()
    listed = set(environment["dependencies"][-1]["pip"])
    assert listed <= set(pins)
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    assert names(project["dependencies"]) - names(listed) == ONLY_FOR_PLANNING


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


def repository(_folder):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("needs a clone")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.system
@pytest.mark.parametrize(("source", "study"), [(wheel, tiny_study), (repository, pretraining)])
def test_an_installation_runs_a_study_in_an_empty_folder(source, study, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    # The new environment borrows this one's libraries, but not its link to the checkout.
    environment = tmp_path / "environment"
    venv.create(environment)
    (libraries,) = environment.glob("lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin" / "python"
    install = [python, "-m", "pip", "install", "--no-deps", "--ignore-installed", source(tmp_path)]
    subprocess.run(install, check=True)
    assert {path.name.partition("-")[0] for path in libraries.glob("*")} == {
        "lexgraft",
        "borrowed.pth",
    }

    project = Project(tmp_path / "empty")
    project.python = python
    project.folder.mkdir()
    subprocess.run([environment / "bin" / "lexgraft", "init"], cwd=project.folder, check=True)
    assert "report" in project.scheduled()
    assert (libraries / "lexgraft" / "project" / "studies" / "sources").is_dir()
    project.configure(study())
    assert str(python) in project.snakemake("--printshellcmds")
    assert "<html" in (project.folder / "results" / "tiny" / "report.html").read_text()


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_jobs_run_in_the_conda_environment(tmp_path):
    project = Project(tmp_path / "project")
    project.copy_checkout()
    project.configure(tiny_study())
    script = project.code / "stages" / "pretrain.py"
    script.write_text(script.read_text() + "import sys\nprint('runs in', sys.prefix)\n")
    project.env["CONDA_CHANNELS"] = "conda-forge"
    project.snakemake("--sdm", "conda")
    (log,) = project.folder.glob("results/tiny/jobs/pretrain/*.log")
    assert f"runs in {project.folder / '.snakemake' / 'conda'}" in log.read_text()
    assert (project.folder / "results" / "tiny" / "report.html").exists()
    assert "Nothing to be done" in project.snakemake()
