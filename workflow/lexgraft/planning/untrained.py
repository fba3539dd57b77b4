"""Entries of `finetuning` that train nothing: ready checkpoints, and sentence retrieval."""

from collections.abc import Iterator
from typing import Any

from lexgraft.config.base import Settings
from lexgraft.config.finetuning import Finetuning
from lexgraft.config.methods import Methods
from lexgraft.config.untrained import ReadyJob, RetrievalJob
from lexgraft.errors import UserError
from lexgraft.planning.corpora import Corpora
from lexgraft.planning.labels import inherited
from lexgraft.planning.models import ModelRef, agree
from lexgraft.planning.task_data import scored_data, scored_labels, scoring_cost, task_spec
from lexgraft.planning.task_sizes import with_task_data
from lexgraft.store.job import Job, Node

# All that `tokens: 0` reads. An entry may give others only for the runs of a sweep that train.
READY_SETTINGS = {"encoders", "task", "language", "tokens"}
# These would pass an untrained run off as one of a method, so a sweep does not excuse them.
METHODS = {*Methods.model_fields, "lexicons", "shots", "curriculum", "adversary", "gap"}
METHODS |= {"translate_train", "translate_test"}


def plan_ready(
    corpora: Corpora, encoder: ModelRef, entry: Finetuning, labels: dict[str, Any]
) -> None:
    key = f"finetuning.{labels['finetuning']}"
    if encoder.shape.built_here:
        raise UserError(
            f"{key}.tokens: 0 scores the head of a `pretrained` checkpoint, and "
            f"{labels['encoder']!r} is trained here"
        )
    if given := sorted(entry.model_fields_set & METHODS):
        raise UserError(f"{key}.{given[0]}: `tokens: 0` has no use for this setting")
    found = list(_every_language(corpora, entry, labels))
    if not found:
        raise UserError(f"{key}.task: {entry.task[0]!r} has no dev or test data to score")
    for data in found:
        language = data.labels["language"]
        settings = ReadyJob(task=task_spec(corpora, entry.task[0], data, key))
        supervised = language in (entry.language or encoder.languages[:1])
        own = labels | scored_labels(entry.task[0], language, data, supervised)
        _add(corpora, "ready", settings, encoder, own, {"data": data.job})


def plan_retrieval(
    corpora: Corpora,
    encoder: ModelRef,
    lexicons: list[ModelRef],
    entry: Finetuning,
    labels: dict[str, Any],
) -> None:
    key = f"finetuning.{labels['finetuning']}"
    _check_retrieval(encoder, entry, key)
    found = list(_every_language(corpora, entry, labels))
    languages = {data.labels["language"] for data in found}
    wanted = entry.language or encoder.languages
    target = next((language for language in wanted if language in languages), None)
    if target is None or len(languages) < 2:
        raise UserError(
            f"{key}: {entry.task[0]!r} needs dev or test data in the language of "
            f"{labels['encoder']!r} ({', '.join(wanted) or 'it has none'}) and in another"
        )
    settings = RetrievalJob(layer=entry.layer)
    for data in found:
        if (language := data.labels["language"]) == target:
            continue
        models = [encoder, *(model for model in lexicons if model.languages == [language])]
        for translations in scored_data(corpora, entry.task[0], target, key, data.labels):
            inputs = {"data": data.job, "translations": translations.job}
            for model in (model for model in models if agree(model.labels, data.labels)):
                own = labels | model.labels | scored_labels(entry.task[0], language, data, False)
                own = inherited(translations) | own
                own["test_set"] += f"+{translations.job.digest}"
                _add(corpora, "retrieval", settings, model, own, inputs)


def _check_retrieval(encoder: ModelRef, entry: Finetuning, key: str) -> None:
    if given := sorted(entry.model_fields_set - {"encoders", "task", "language", "layer"}):
        raise UserError(f"{key}.{given[0]}: retrieval trains nothing, so this has no effect")
    if entry.layer is not None and entry.layer > encoder.shape.layers:
        raise UserError(
            f"{key}.layer: {encoder.labels['encoder']!r} has only {encoder.shape.layers} layers"
        )


def _every_language(corpora: Corpora, entry: Finetuning, labels: dict[str, Any]) -> Iterator[Node]:
    key = f"finetuning.{labels['finetuning']}"
    if corpora.study.finetuning[labels["finetuning"]].repeats > 1:
        raise UserError(f"{key}.repeats: nothing is trained, so every run would be the same")
    for language in sorted(corpora.task_languages(entry.task[0], f"{key}.task")):
        yield from scored_data(corpora, entry.task[0], language, key, labels)


def _add(
    corpora: Corpora,
    script: str,
    settings: Settings,
    model: ModelRef,
    labels: dict[str, Any],
    data: dict[str, Job],
) -> None:
    swapped = "lexicon" in model.inputs
    if not (swapped or model.shape.built_here):
        # No seed has a part in this job, so it is listed once.
        if model.seed != corpora.study.seeds[0]:
            return
        labels = labels | {"seed": None, "repeat": None}
    corpora.plan.add(
        "swap" if swapped else "finetune",
        script,
        f"{labels['encoder']}/{labels['finetuning']}/{labels['language']}",
        settings,
        labels=labels,
        inputs=model.inputs | data,
        cost=with_task_data(scoring_cost(model), data.values()),
    )
