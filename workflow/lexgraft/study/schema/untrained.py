"""Jobs of the `finetuning` section that train nothing."""

from lexgraft.study.schema.base import Settings
from lexgraft.study.schema.finetuning import TaskSpec


class RetrievalJob(Settings):
    layer: int | None = None


class ReadyJob(Settings):
    task: TaskSpec
