"""Jobs of the `finetuning` section that train nothing."""

from lexgraft.config.base import Settings
from lexgraft.config.finetuning import TaskSpec


class RetrievalJob(Settings):
    layer: int | None = None


class ReadyJob(Settings):
    task: TaskSpec
