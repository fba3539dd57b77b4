import itertools
from importlib import import_module

import pytest

from lexgraft.config.tasks import Task
from lexgraft.probing.examples import read_records
from lexgraft.spec.work import Work
from running import validated


@pytest.fixture
def read_task(tmp_path):
    """Runs a task's data job. Returns its records by split, and what it dropped."""
    numbers = itertools.count()

    def read_task(type, parts, **settings):
        raw = {"type": type, "data": {"xx": parts}, **settings}
        task = validated(Task, raw).for_language("xx")
        output = tmp_path / f"job-{next(numbers)}"
        output.mkdir()
        work = Work(task.model_dump(mode="json"), 0, {}, output, output)
        import_module(f"lexgraft.stages.{task.script}").run(work)
        return read_records(output), work.facts["dropped"]

    return read_task


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode())
        return str(tmp_path / name)

    return write


@pytest.fixture
def rows_of(read_task, write):
    """The rows of a file with this content, as a task's test data."""

    def rows_of(type, name, content, **settings):
        return read_task(type, {"test": write(name, content)}, **settings)[0]["test"]

    return rows_of
