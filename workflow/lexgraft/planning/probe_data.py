"""The task data of a probe entry, grouped so that no corpus is encoded twice."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lexgraft.config.files import referred_to
from lexgraft.config.jobs import Role
from lexgraft.config.probes import Scoring
from lexgraft.errors import UserError
from lexgraft.planning.corpora import Corpora
from lexgraft.planning.models import inherited
from lexgraft.spec.labels import Labels
from lexgraft.spec.names import task_role
from lexgraft.store.job import Job, Node

WORD_TASKS = {
    "tagging": None,
    "parsing": "accuracy",
    "arcs": "accuracy",
    "coreference": "accuracy",
    "conjuncts": "span_f1",
    "constituents": "accuracy",
    "adpositions": "accuracy",
    "factuality": "pearson",
    "regression": "pearson",
    "word_in_context": "accuracy",
}
METRICS: dict[str, Mapping[str, str | None]] = {
    "layers": WORD_TASKS,
    "minimal_pairs": {"minimal_pairs": "accuracy"},
    "similarity": {"word_similarity": "spearman"},
    "features": dict.fromkeys([*WORD_TASKS, "word_similarity"]),
}
"""The task types that each kind of probe reads, with their metrics."""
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
            values = node.job.settings
            group = groups[repr([_sentences(values), sorted(node.labels.swept.items())])]
            group.nodes[name] = node
            group.scoring[name] = _scoring(corpora, probe, name, values)
    return list(groups.values())


def _sentences(values: dict[str, Any]) -> Any:
    """What tells a task-data job's sentences from another's."""
    if "grammar" in values:
        return values["grammar"]
    parts = values["data"]["language"]
    files = referred_to(parts["train"] or parts["all"] or parts["test"] or parts["dev"])
    return [getattr(file, "sha256", None) for file in files]


def _scoring(corpora: Corpora, probe: Any, name: str, values: dict[str, Any]) -> Scoring:
    if values["type"] != "tagging":
        return Scoring(metric=METRICS[probe.type][values["type"]])
    # The settings of a generated task's job have no metric.
    task = corpora.study.tasks[name].variants[0].settings.model_dump() | values
    return Scoring(metric=task["metric"], positive_label=task["positive_label"])


def _check_task(corpora: Corpora, probe: Any, name: str, language: str, key: str) -> None:
    splits = corpora.task_languages(name, f"{key}.tasks")
    for variant in corpora.study.tasks[name].variants:
        if (kind := variant.settings.type) not in METRICS[probe.type]:
            fitting = [other for other in NEEDED_SPLITS if kind in METRICS[other]]
            advice = f"Give it an entry with `type: {fitting[0]}`" if fitting else "No probe does"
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
