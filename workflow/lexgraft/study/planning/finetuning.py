"""The jobs of the `finetuning` section, and the swaps that follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from lexgraft.errors import UserError
from lexgraft.study.job import Job, Node
from lexgraft.study.names import look_up
from lexgraft.study.planning.corpora import Corpora
from lexgraft.study.planning.labels import inherited
from lexgraft.study.planning.models import ModelRef, Models, agree, job_settings, runs
from lexgraft.study.planning.task_data import (
    ASSUMED_TOKENS,
    scored_data,
    scored_labels,
    scoring_cost,
    task_spec,
)
from lexgraft.study.planning.untrained import plan_ready, plan_retrieval
from lexgraft.study.schema.base import Settings
from lexgraft.study.schema.finetuning import FinetuneJob, Finetuning


@dataclass(frozen=True)
class _Tuned:
    model: ModelRef
    entry: Finetuning
    data: Node
    """What it was trained on."""
    unswapped: dict[Job, Job] = field(default_factory=dict)
    """By data job, the job that predicts it through the model's own lexicon."""

    def data_in(self, corpora: Corpora, language: str) -> list[Node]:
        key = f"finetuning.{self.model.labels['finetuning']}"
        return scored_data(corpora, self.entry.task, language, key, self.data.labels)

    def scored(self, language: str, data: Node | None) -> dict[str, Any]:
        supervised = language == self.data.labels["language"]
        return scored_labels(self.entry.task, language, data, supervised)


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
                learned = lexicons.get(_origin(encoder), [])
                learned = [lexicon for lexicon in learned if agree(encoder.labels, lexicon.labels)]
                tuned = [
                    one
                    for settings, labels, seed in runs("finetune", entry, encoder.labels)
                    if path in settings.encoders
                    for one in _planned(
                        corpora, encoder, learned, settings, labels | {"finetuning": name}, seed
                    )
                ]
                for one in tuned:
                    models.setdefault(f"{path}/{name}", []).append(one.model)
                    for lexicon in learned if one.entry.lexicon == "frozen" else []:
                        swapped = f"{path}/{name}/{lexicon.labels['embeddings']}"
                        models.setdefault(swapped, []).append(_swapped(corpora, one, lexicon))
    return models


def _planned(
    corpora: Corpora,
    encoder: ModelRef,
    lexicons: list[ModelRef],
    entry: Finetuning,
    labels: dict[str, Any],
    seed: int,
) -> Iterator[_Tuned]:
    """Adds one run's jobs, and gives the models that they train."""
    key = f"finetuning.{labels['finetuning']}"
    task = look_up(corpora.study.tasks, entry.task, f"{key}.task").variants[0].settings
    if task.type == "retrieval":
        plan_retrieval(corpora, encoder, lexicons, entry, labels)
    elif entry.layer is not None:
        raise UserError(f"{key}.layer: only a `retrieval` task is read from one layer")
    elif entry.tokens == 0:
        plan_ready(corpora, encoder, entry, labels)
    else:
        yield from _finetuned(corpora, encoder, entry, labels, seed)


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
            job_settings(FinetuneJob, entry, task=task_spec(corpora, entry.task, data, key)),
            labels=own,
            seed=seed,
            inputs={**encoder.inputs, "data": data.job, **({"corpus": ids.job} if ids else {})},
            cost=encoder.shape.cost(tokens, gpus=entry.devices),
        )
        read = [language] if ids else encoder.languages
        tuned = _Tuned(ModelRef({"encoder": node.job}, dict(own), read, encoder.shape), entry, data)
        node.labels.update(tuned.scored(language, data))
        tuned.unswapped[data.job] = node.job
        for other in corpora.task_languages(entry.task, f"{key}.task"):
            for scored in tuned.data_in(corpora, other) if other != language else []:
                inputs = {"data": scored.job, "training_data": data.job}
                labelled = tuned.scored(other, scored)
                job = _add_scoring(corpora, "score", other, tuned.model, labelled, inputs)
                tuned.unswapped[scored.job] = job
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


def _swapped(corpora: Corpora, tuned: _Tuned, lexicon: ModelRef) -> ModelRef:
    (language,) = lexicon.languages
    repeats = _repeats(corpora, lexicon)
    repeat = tuned.model.labels["repeat"] * repeats + lexicon.labels["repeat"] % repeats
    labels = tuned.model.labels | lexicon.labels | {"repeat": repeat}
    inputs = {**tuned.model.inputs, "lexicon": lexicon.inputs["lexicon"]}
    model = ModelRef(inputs, labels, [language], lexicon.shape)
    fitting: list[Node | None] = [
        data for data in tuned.data_in(corpora, language) if agree(data.labels, labels)
    ]
    for data in fitting or [None]:
        read = {"data": data.job, "unswapped": tuned.unswapped[data.job]} if data else {}
        scored = tuned.scored(language, data)
        _add_scoring(corpora, "swap", labels["embeddings"], model, scored, read)
    return model


def _repeats(corpora: Corpora, lexicon: ModelRef) -> int:
    entry = corpora.study.embeddings.get(lexicon.labels["embeddings"])
    return entry.repeats if entry else 1


def _add_scoring(
    corpora: Corpora,
    script: str,
    name: str,
    model: ModelRef,
    labels: dict[str, Any],
    inputs: dict[str, Job],
) -> Job:
    return corpora.plan.add(
        "swap" if script == "swap" else "finetune",
        script,
        f"{model.labels['encoder']}/{model.labels['finetuning']}/{name}",
        Settings(),
        labels=model.labels | labels,
        inputs=model.inputs | inputs,
        cost=scoring_cost(model),
    ).job
