"""Task data is held in memory, so the requests of the jobs that read it follow its files' size."""

from collections.abc import Iterable
from dataclasses import replace

from lexgraft.config.files import referred_to
from lexgraft.config.task_base import TaskBase
from lexgraft.spec.archives import ARCHIVES, COMPRESSED
from lexgraft.spec.formats import SHEET_SUFFIXES
from lexgraft.store.job import Cost, Job

# Cautious: rows of a few words take the most memory for their size.
MEMORY_PER_BYTE = 16
COMPRESSION = 4
PACKED = {*COMPRESSED, *ARCHIVES, *SHEET_SUFFIXES, ".parquet"}


def reading_cost(task: TaskBase) -> Cost:
    """A file that has yet to be downloaded counts for nothing."""
    paths = {file.path for file in referred_to(task.model_dump(mode="json"))}
    sizes = (
        path.stat().st_size * (COMPRESSION if path.suffix.lower() in PACKED else 1)
        for path in paths
        if path.is_file()
    )
    return Cost(extra_bytes=MEMORY_PER_BYTE * sum(sizes))


def with_task_data(cost: Cost, inputs: Iterable[Job]) -> Cost:
    held = sum(job.cost.extra_bytes for job in set(inputs) if job.script == "task_data")
    return replace(cost, extra_bytes=cost.extra_bytes + held)
