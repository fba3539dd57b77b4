"""What the manual shows is checked against the program, and its whole studies are run."""

import gzip
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from snakemake.cli import get_argument_parser

from lexgraft.cli.__main__ import main
from lexgraft.config.files import Context, DataFile
from lexgraft.config.study import Study
from lexgraft.planning.loading import retrieval_tasks
from lexgraft.store.locating import Locator
from manual.pages import CHECKOUT, PAGES, README, blocks, commands, parsed
from running import run_study
from workflow.studies import write_text

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_every_yaml_block_has_valid_settings(page, tmp_path, monkeypatch):
    """The files and models that an example names stand for the reader's own."""

    def files(_locator, source):
        return [DataFile(path=str(source), sha256="0" * 64, suffix=Path(str(source)).suffix)]

    def model(_locator, name, _revision):
        return {"name": name, "path": name, "version": "0"}

    monkeypatch.setattr(Locator, "files", files)
    monkeypatch.setattr(Locator, "model", model)
    for block in blocks(page, "yaml"):
        raw = {"study": "example", **parsed(block, tmp_path)}
        Study.model_validate(raw, context=Context(Locator(Path(), None), retrieval_tasks(raw)))


@each_page
def test_every_command_is_one_that_its_program_takes(page, monkeypatch):
    for name in ("graft", "init", "plan", "status", "predict", "prune", "rank"):
        monkeypatch.setattr(f"lexgraft.cli.{name}.run", lambda _arguments: None)
    for command in commands(page):
        words = shlex.split(re.split(r" [>|&]", command)[0], comments=True)
        program, *arguments = (word for word in words if not re.fullmatch(r"[A-Z_]+=.*", word))
        if program == "lexgraft":
            main(arguments)
        elif Path(program).name == "snakemake":
            get_argument_parser().parse_args(arguments)
        elif program == "make":
            subprocess.run(["make", "-n", *arguments], cwd=CHECKOUT, check=True)
        for study in re.findall(r"studies/[\w-]+\.yaml", command):
            assert (CHECKOUT / study).exists()


@each_page
def test_links_lead_to_files_and_headings(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in slugs, link


def test_the_readme_lists_every_page():
    assert not [page.name for page in PAGES[1:] if f"docs/{page.name}" not in README.read_text()]


def test_the_readmes_study_runs_on_a_short_budget(tmp_path):
    (block,) = blocks(README, "yaml")
    assert len(block.splitlines()) <= 10
    config = parsed(block.replace("2000000", "2000"), tmp_path) | {"seeds": [0]}
    (tmp_path / "estonian").mkdir()
    write_text(tmp_path / "finnish.txt")
    write_text(tmp_path / "estonian" / "news.txt")
    metrics = run_study(config, tmp_path).metrics
    scored = metrics.query("stage == 'embed' and metric == 'perplexity' and split == 'test'")
    assert sorted(scored.encoder) == sorted(config["encoders"])


@pytest.mark.hub
@pytest.mark.real_data
def test_the_tutorial_as_written(tmp_path):
    page, data = CHECKOUT / "docs" / "tutorial.md", Path(os.environ["LEXGRAFT_DATA"])
    (tmp_path / "ud").symlink_to(data / "ud")
    for name, source in {
        "pairs.tsv": "tatoeba/spa",
        "words.tsv": "dict-wiktionary/spanish",
    }.items():
        (tmp_path / name).write_bytes(gzip.decompress((data / f"{source}.txt.gz").read_bytes()))
    (tmp_path / "new-text.txt").write_text("La señora Ortega vive en Alemania.\n", "utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(command):
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
        return subprocess.check_output(command, shell=True, **options)

    graft, predict, init, *rest = commands(page)
    assert commands(README)[:2] == [graft, predict]
    assert "The graft carries meaning" in run(graft)
    names = [(span["text"], span["label"]) for span in json.loads(run(predict))["spans"]]
    assert names == [("Ortega", "PER"), ("Alemania", "LOC")]
    run(init)
    (config,) = blocks(page, "yaml")
    (tmp_path / "config.yaml").write_text(config)
    *_, predicted = map(run, rest)
    labels = [word["label"] for word in json.loads(predicted)["words"]]
    gold = ["DET", "NOUN", "PROPN", "VERB", "ADP", "PROPN", "PUNCT"]
    assert sum(ours == theirs for ours, theirs in zip(labels, gold, strict=True)) >= 5
    assert (tmp_path / "results" / "my-tagger" / "report.html").exists()
