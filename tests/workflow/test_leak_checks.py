"""The check of a text against scored data, through the plain `snakemake` command."""

import random

import pytest

from running import run_study
from workflow.projects import Project


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.folder.mkdir()
    project.copy_checkout()
    yield project
    project.stop()


def test_a_new_check_reruns_no_encoder_and_holds_back_new_training(project):
    rng = random.Random(0)
    lines = [" ".join(rng.choices(["alpha", "beta", "gamma", "delta"], k=12)) for _ in range(100)]
    (project.folder / "text.txt").write_text("\n".join(lines))
    rows = (f"{line},{row % 2}\n" for row, line in enumerate(lines))
    (project.folder / "rows.csv").write_text("text,label\n" + "".join(rows))
    config = {
        "study": "s",
        "seeds": [0],
        "languages": {"l": {"text": "text.txt"}},
        "encoders": {"e": {"language": "l", "layers": 1, "width": 16, "tokens": 0}},
    }
    run_study(config, project.folder)
    config["tasks"] = {"t": {"type": "classification", "data": {"l": {"all": "rows.csv"}}}}
    config["finetuning"] = {"f": {"encoders": "e", "task": "t"}}
    project.configure(config)
    scheduled = {job.rsplit("-", 1)[0] for job in project.scheduled()}
    assert scheduled == {"corpus/t-l", "corpus/l-leak-check", "finetune/e.f", "report"}
    output = project.snakemake("--keep-going", succeeds=False)
    assert "rows.csv also stand in the training text" in output and "text.txt" in output
    assert not list(project.store.glob("finetune/*"))
