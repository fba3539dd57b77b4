"""Runs the corpus stages directly, on files that a test writes."""

import itertools
import os
from contextlib import chdir
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from lexgraft.config.files import File
from lexgraft.config.languages import TextLanguage
from lexgraft.config.tasks import Task
from lexgraft.spec.work import Work
from running import validated


@dataclass
class Artifact:
    folder: Path
    facts: dict

    def rows(self, split):
        return pq.ParquetFile(self.folder / f"{split}.parquet").read().to_pylist()

    def column(self, split, name="text"):
        return [row[name] for row in self.rows(split)]


class Stages:
    def __init__(self, folder):
        self.folder = folder
        self.numbers = itertools.count()

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    def file(self, name, content):
        return validated(File, self.write(name, content))

    def run(self, script, values, **inputs):
        output = self.folder / f"{script}-{next(self.numbers)}"
        output.mkdir()
        folders = {role: artifact.folder for role, artifact in inputs.items()}
        work = Work(values, 0, folders, output, output)
        import_module(f"lexgraft.stages.{script}").run(work)
        return Artifact(output, work.facts)

    def text(self, text, **settings):
        language = validated(TextLanguage, {"text": text, **settings})
        return self.run("text", language.text_settings().model_dump(mode="json"))

    def ids(self, text, **tokenizer):
        return self.run("ids", {}, text=text, tokenizer=self.run("tokenizer", tokenizer, text=text))

    def task(self, type, splits, reference=None, others=None, **settings):
        raw = {"type": type, "data": {"xx": splits, **(others or {})}, **settings}
        task = validated(Task, raw).for_language("xx")
        inputs = {"reference": reference} if reference else {}
        return self.run(task.script, task.model_dump(mode="json"), **inputs)

    def test_rows(self, type, name, content, **settings):
        return self.task(type, {"test": self.write(name, content)}, **settings).rows("test")


@pytest.fixture
def stages(tmp_path):
    with chdir(tmp_path):
        yield Stages(tmp_path)


@pytest.fixture
def data():
    return Path(os.environ["LEXGRAFT_DATA"])
