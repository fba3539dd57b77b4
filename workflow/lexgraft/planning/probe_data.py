"""The task data of a probe entry, grouped so that no corpus is encoded twice."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from lexgraft.config.files import referred_to
from lexgraft.config.jobs import Role
from lexgraft.config.probes import Scoring
from lexgraft.errors import UserError
from lexgraft.planning.corpora import Corpora
from lexgraft.planning.models import inherited
from lexgraft.planning.task_data import task_of
from lexgraft.spec.labels import Labels
from lexgraft.spec.names import task_role
from lexgraft.store.job import Job, Node

NEEDED_SPLITS = {"layers": {"train", "test"}, "minimal_pairs": {"test"}, "similarity": {"test"}}


@dataclass
class TaskGroup:
    language: str
    nodes: dict[str, Node]
    """Task data, by the task's name."""
    scoring: dict[str, Scoring]

    @property
    def inputs(self) -> dict[Role, Job]:
        return {task_role(name): node.job for name, node in self.nodes.items()}

    @property
    def labels(self) -> Labels:
        test_set = "+".join(sorted({node.job.digest for node in self.nodes.values()}))
        return inherited(*self.nodes.values()) | Labels(language=self.language, test_set=test_set)


def task_groups(corpora: Corpora, probe: Any, language: str, key: str) -> list[TaskGroup]:
    """Tasks share a group if they read the same training files and agree in swept settings."""
    groups: dict[str, TaskGroup] = defaultdict(lambda: TaskGroup(language, {}, {}))
    for name in probe.tasks:
        _check_task(corpora, probe, name, language, key)
        for node in corpora.task(name, language, f"{key}.tasks"):
            group = groups[repr([_sentences(node.job.settings), sorted(node.labels.swept.items())])]
            group.nodes[name] = node
            group.scoring[name] = _scoring(probe, task_of(corpora, node))
    return list(groups.values())


def _sentences(values: dict[str, Any]) -> Any:
    """What tells a task-data job's sentences from another's."""
    if "grammar" in values:
        return values["grammar"]
    parts = values["data"]["language"]
    files = referred_to(parts["train"] or parts["all"] or parts["test"] or parts["dev"])
    return [getattr(file, "sha256", None) for file in files]


def _scoring(probe: Any, task: Any) -> Scoring:
    if hasattr(task, "metric"):
        return Scoring(metric=task.metric, positive_label=task.positive_label)
    return Scoring(metric=None if probe.type == "features" else task.probe_metric)


def _check_task(corpora: Corpora, probe: Any, name: str, language: str, key: str) -> None:
    splits = corpora.task_languages(name, f"{key}.tasks")
    for variant in corpora.study.tasks[name].variants:
        kind, fitting = variant.settings.type, variant.settings.probed_by
        if fitting not in (("layers", "similarity") if probe.type == "features" else [probe.type]):
            advice = f"Give it an entry with `type: {fitting}`" if fitting else "No probe does"
            raise UserError(
                f"{key}.tasks: `{name}` is of type {kind}, which a probe of type {probe.type} does "
                f"not read. {advice}"
            )
    if language not in splits:
        raise UserError(
            f"{key}.tasks: `{name}` has no data in `{language}`, only in {', '.join(splits)}. A "
            "model is probed in the languages that it reads, unless `languages` names others"
        )
    if missing := NEEDED_SPLITS.get(probe.type, set()) - splits[language]:
        raise UserError(
            f"{key}.tasks: a probe of `{name}` in `{language}` needs "
            f"{' and '.join(sorted(missing))} data. Add it under tasks.{name}.data.{language}, or "
            "give the files as `all` to have them divided"
        )
