"""Read one language's data for one task."""

from typing import Any

import pyarrow as pa
from pydantic import TypeAdapter

from lexgraft.config.tasks import Task
from lexgraft.data.tasks.reading import READERS
from lexgraft.data.tasks.spacing import learn_splitter
from lexgraft.data.tasks.splits import Notes, read_splits, write_splits
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    task: Any = TypeAdapter(Task).validate_python(work.values)
    reader = READERS[task.type](task, Notes(), work.inputs.get("reference"))
    splits = read_splits(task, reader.read)
    reader.finish(splits)
    if "words" in reader.columns and (splitter := learn_splitter(task, splits)):
        splitter.save(work.output)
    write_splits(work, task, splits, pa.schema(reader.columns), reader.notes)
