"""The data that a `finetuning` entry reads, and the labels of the scores on it."""

from typing import Any

from lexgraft.config.finetuning import TaskSpec
from lexgraft.errors import UserError
from lexgraft.planning.corpora import Corpora
from lexgraft.planning.labels import inherited
from lexgraft.planning.models import ModelRef, agree, job_settings
from lexgraft.store.job import Cost, Node

TRAINABLE = ("tagging", "classification", "parsing", "qa")
# The size of a task is not known until its files are read, so costs assume a large treebank.
ASSUMED_TOKENS = 1_000_000


def scored_data(
    corpora: Corpora, task: str, language: str, key: str, labels: dict[str, Any]
) -> list[Node]:
    """A language's dev and test data, in the variants of the task that agree with `labels`."""
    key = f"{key}.task"
    if not corpora.task_languages(task, key).get(language, set()) & {"dev", "test"}:
        return []
    return [node for node in corpora.task(task, language, key) if agree(node.labels, labels)]


def scored_labels(task: str, language: str, data: Node | None, supervised: bool) -> dict[str, Any]:
    return {
        "task": task,
        "language": language,
        "test_set": data.job.digest if data else None,
        "supervision": "supervised" if supervised else "zero-shot",
        **(inherited(data) if data else {}),
    }


def scoring_cost(model: ModelRef) -> Cost:
    return model.shape.cost(ASSUMED_TOKENS // 10)


def task_spec(corpora: Corpora, name: str, data: Node, key: str) -> TaskSpec:
    task = next(
        variant.settings
        for variant in corpora.study.tasks[name].variants
        if all(
            data.labels[f"corpus.{setting}"] == value for setting, value in variant.swept.items()
        )
    )
    if task.type not in TRAINABLE:
        raise UserError(f"{key}.task: a `{task.type}` task is for `probes`")
    return job_settings(TaskSpec, task)
