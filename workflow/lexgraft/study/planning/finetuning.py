"""The jobs of the `finetuning` section, and the swaps that follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from lexgraft.errors import UserError
from lexgraft.study.job import Job, Node
from lexgraft.study.names import look_up
from lexgraft.study.planning.corpora import Corpora
from lexgraft.study.planning.labels import inherited
from lexgraft.study.planning.models import ModelRef, Models, agree, job_settings, runs
from lexgraft.study.schema.base import Settings
from lexgraft.study.schema.finetuning import FinetuneJob, Finetuning, TaskSpec

TRAINABLE = ("tagging", "classification", "parsing")
# The size of a task is not known until its files are read, so costs assume a large treebank.
ASSUMED_TOKENS = 1_000_000


@dataclass(frozen=True)
class _Tuned:
    model: ModelRef
    entry: Finetuning
    data: Node
    """What it was trained on."""

    def data_in(self, corpora: Corpora, language: str) -> list[Node]:
        """The data to score it on in a language, from the same variant of the task."""
        key, task = f"finetuning.{self.model.labels['finetuning']}.task", self.entry.task
        if not corpora.task_languages(task, key).get(language, set()) & {"dev", "test"}:
            return []
        return [n for n in corpora.task(task, language, key) if agree(n.labels, self.data.labels)]

    def scored(self, language: str, data: Node | None) -> dict[str, Any]:
        supervised = language == self.data.labels["language"]
        return {
            "task": self.entry.task,
            "language": language,
            "test_set": data.job.digest if data else None,
            "supervision": "supervised" if supervised else "zero-shot",
            **(inherited(data) if data else {}),
        }


def plan_finetuning(corpora: Corpora, encoders: Models, embedded: Models) -> Models:
    lexicons: dict[tuple[Any, ...], list[ModelRef]] = {}
    for model in (model for variants in embedded.values() for model in variants):
        if "lexicon" in model.inputs:
            lexicons.setdefault(_origin(model), []).append(model)
    models: Models = {}
    for name, entry in corpora.study.finetuning.items():
        named = {path: None for variant in entry.variants for path in variant.settings.encoders}
        for path in named:
            for encoder in look_up(encoders, path, f"finetuning.{name}.encoders"):
                tuned = [
                    one
                    for settings, labels, seed in runs("finetune", entry, encoder.labels)
                    if path in settings.encoders
                    for one in _finetuned(
                        corpora, encoder, settings, labels | {"finetuning": name}, seed
                    )
                ]
                models.setdefault(f"{path}/{name}", []).extend(one.model for one in tuned)
                for one, lexicon in product(tuned, lexicons.get(_origin(encoder), [])):
                    if one.entry.lexicon == "frozen" and agree(encoder.labels, lexicon.labels):
                        swapped = f"{path}/{name}/{lexicon.labels['embeddings']}"
                        models.setdefault(swapped, []).append(_swapped(corpora, one, lexicon))
    return models


def _origin(model: ModelRef) -> tuple[Any, ...]:
    return model.labels["encoder"], model.inputs["encoder"].digest, model.seed


def _finetuned(
    corpora: Corpora, encoder: ModelRef, entry: Finetuning, labels: dict[str, Any], seed: int
) -> Iterator[_Tuned]:
    key = f"finetuning.{labels['finetuning']}"
    language = _training_language(corpora, encoder, entry, key)
    tokenizers: list[Node | None] = [None]
    if entry.lexicon == "new":
        tokenizers = [*corpora.ids(language, f"{key}.lexicon")]
    for data, ids in product(corpora.task(entry.task, language, f"{key}.task"), tokenizers):
        nodes = [data, ids] if ids else [data]
        if not agree(labels, *(node.labels for node in nodes)):
            continue
        own = labels | inherited(*nodes)
        tokens = ASSUMED_TOKENS if entry.tokens is None else entry.tokens
        node = corpora.plan.add(
            "finetune",
            "finetune",
            f"{labels['encoder']}/{labels['finetuning']}",
            job_settings(FinetuneJob, entry, task=_spec(corpora, entry.task, data, key)),
            labels=own,
            seed=seed,
            inputs={**encoder.inputs, "data": data.job, **({"corpus": ids.job} if ids else {})},
            cost=encoder.shape.cost(tokens, gpus=entry.devices),
        )
        read = [language] if ids else encoder.languages
        tuned = _Tuned(ModelRef({"encoder": node.job}, dict(own), read, encoder.shape), entry, data)
        node.labels.update(tuned.scored(language, data))
        for other in corpora.task_languages(entry.task, f"{key}.task"):
            for scored in tuned.data_in(corpora, other) if other != language else []:
                name = f"{node.job.name}/{other}"
                _add_scoring(corpora, "finetune", "score", name, tuned, tuned.model, other, scored)
        yield tuned


def _training_language(corpora: Corpora, encoder: ModelRef, entry: Finetuning, key: str) -> str:
    splits = corpora.task_languages(entry.task, f"{key}.task")
    trainable = sorted(language for language, names in splits.items() if "train" in names)
    name = encoder.labels["encoder"]
    if entry.lexicon == "frozen" and not encoder.languages:
        raise UserError(f"{key}: {name!r} has no `language`, so it needs `lexicon: new`")
    candidates = [entry.language] if entry.language else encoder.languages
    if entry.lexicon == "new" and not entry.language:
        candidates = trainable if len(trainable) == 1 else []
    # The first that fits, so that L2 labels are never trained on unless they are asked for.
    for language in candidates:
        if language in trainable:
            return language
    raise UserError(
        f"{key}: task {entry.task!r} has training data in {', '.join(trainable) or 'no language'}, "
        f"and {name!r} is to train on {', '.join(candidates) or 'one of them'}; "
        "add a `train` part or set `language`"
    )


def _spec(corpora: Corpora, name: str, data: Node, key: str) -> TaskSpec:
    task = next(
        variant.settings
        for variant in corpora.study.tasks[name].variants
        if all(
            data.labels[f"corpus.{setting}"] == value for setting, value in variant.swept.items()
        )
    )
    if task.type not in TRAINABLE:
        raise UserError(f"{key}.task: a `{task.type}` task cannot be fine-tuned on")
    return job_settings(TaskSpec, task)


def _swapped(corpora: Corpora, tuned: _Tuned, lexicon: ModelRef) -> ModelRef:
    (language,) = lexicon.languages
    repeats = _repeats(corpora, lexicon)
    repeat = tuned.model.labels["repeat"] * repeats + lexicon.labels["repeat"] % repeats
    labels = tuned.model.labels | lexicon.labels | {"repeat": repeat}
    inputs = {**tuned.model.inputs, "lexicon": lexicon.inputs["lexicon"]}
    model = ModelRef(inputs, labels, [language], lexicon.shape)
    name = f"{labels['encoder']}/{labels['finetuning']}/{labels['embeddings']}"
    fitting = [data for data in tuned.data_in(corpora, language) if agree(data.labels, labels)]
    for data in fitting or [None]:
        _add_scoring(corpora, "swap", "swap", name, tuned, model, language, data)
    return model


def _repeats(corpora: Corpora, lexicon: ModelRef) -> int:
    entry = corpora.study.embeddings.get(lexicon.labels["embeddings"])
    return entry.repeats if entry else 1


def _add_scoring(
    corpora: Corpora,
    stage: str,
    script: str,
    name: str,
    tuned: _Tuned,
    model: ModelRef,
    language: str,
    data: Node | None,
) -> None:
    inputs: dict[str, Job] = {**model.inputs, **({"data": data.job} if data else {})}
    labels = model.labels | tuned.scored(language, data)
    cost = model.shape.cost(ASSUMED_TOKENS // 20)
    corpora.plan.add(stage, script, name, Settings(), labels=labels, inputs=inputs, cost=cost)
