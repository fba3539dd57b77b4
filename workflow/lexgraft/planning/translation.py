"""The job that translates a task's training data into an L2, or its L2 test data out of it."""

from lexgraft.config.jobs import Role
from lexgraft.config.methods import TranslateJob, Translation
from lexgraft.errors import UserError
from lexgraft.planning.corpora import Corpora
from lexgraft.planning.models import agree, inherited, job_settings
from lexgraft.planning.task_data import ASSUMED_TOKENS, task_of, task_spec
from lexgraft.spec.labels import Labels
from lexgraft.store.job import Cost, Node

ASSUMED_PARAMETERS = 250_000_000


def plan_translation(
    corpora: Corpora,
    translation: Translation,
    data: Node,
    into: str,
    labels: Labels,
    key: str,
) -> Node:
    task, language = data.labels.task, data.labels.language
    kind = task_spec(corpora, data, key.rpartition(".")[0]).type
    ways = task_of(corpora, data).translated_by
    if not any(getattr(translation, way) for way in ways):
        advice = "; a `dictionary` keeps each word's label" if "dictionary" in ways else ""
        raise UserError(f"{key}: the labels of a `{kind}` task would not fit a translation{advice}")
    backwards = language == translation.language
    present = corpora.task_languages(task, key)
    splits = sorted(present[language] & ({"dev", "test"} if backwards else {"train"}))
    nodes: dict[Role, list[Node]] = {"data": [data]}
    if other := translation.parallel:
        if other == language or not present.get(other, set()).issuperset(splits):
            raise UserError(
                f"{key}.parallel: name the data of {task!r} that translates the "
                f"{' and '.join(splits)} rows of {language!r}"
            )
        nodes["parallel"] = corpora.task(task, other, key)
    elif translation.dictionary and into in corpora.study.languages:
        nodes["text"] = corpora.text(into, key)
    own = labels | inherited(data) | Labels(task=task, language=translation.language)
    flops = 2.0 * ASSUMED_PARAMETERS * ASSUMED_TOKENS
    return corpora.plan.add(
        "corpus",
        "translate",
        f"{task}-{language}-into-{into}",
        job_settings(TranslateJob, translation, splits=splits, backwards=backwards),
        labels=own,
        inputs={
            role: next(node.job for node in variants if agree(node.labels, own))
            for role, variants in nodes.items()
        },
        cost=Cost(flops, ASSUMED_PARAMETERS, gpus=1) if translation.model else None,
    )
