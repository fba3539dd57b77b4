"""From a wheel, from git and under conda. These download packages."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from ruamel.yaml import YAML

from workflow.projects import CHECKOUT, Project
from workflow.studies import tiny_study


def test_the_conda_environment_has_the_pinned_versions():
    environment = YAML(typ="safe").load(CHECKOUT / "envs" / "lexgraft.yaml")
    pins = (CHECKOUT / "envs" / "pins.txt").read_text().split()
    assert set(environment["dependencies"][-1]["pip"]) <= set(pins)


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


@pytest.mark.system
@pytest.mark.parametrize(
    "source", [wheel, lambda _: f"git+{CHECKOUT.as_uri()}"], ids=["wheel", "git"]
)
def test_an_installed_lexgraft_runs_a_study_in_an_empty_folder(source, tmp_path):
    # The new environment borrows this one's libraries, but not its link to the checkout.
    environment = tmp_path / "environment"
    venv.create(environment)
    (libraries,) = environment.glob("lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin" / "python"
    install = [python, "-m", "pip", "install", "--no-deps", "--ignore-installed", source(tmp_path)]
    subprocess.run(install, check=True)

    project = Project(tmp_path / "empty")
    project.python = python
    project.folder.mkdir()
    subprocess.run([environment / "bin" / "lexgraft", "init"], cwd=project.folder, check=True)
    assert "report" in project.scheduled()
    assert (libraries / "lexgraft" / "project" / "studies" / "sources").is_dir()
    project.configure(tiny_study())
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
    project.snakemake("--sdm", "conda")
    (log,) = project.folder.glob("results/tiny/jobs/pretrain/*.log")
    assert f"runs in {project.folder / '.snakemake' / 'conda'}" in log.read_text()
    assert (project.folder / "results" / "tiny" / "report.html").exists()
    assert "Nothing to be done" in project.snakemake()
