"""The jobs of the `embeddings` section."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lexgraft.errors import UserError
from lexgraft.study.job import Job
from lexgraft.study.names import look_up
from lexgraft.study.planning.corpora import Corpora
from lexgraft.study.planning.labels import inherited
from lexgraft.study.planning.models import ModelRef, Models, agree, job_settings, runs
from lexgraft.study.schema.embeddings import Embeddings, EmbedSettings, JointLexiconJob


def plan_embeddings(corpora: Corpora, encoders: Models) -> Models:
    models: Models = {}
    for name, entry in corpora.study.embeddings.items():
        key = f"embeddings.{name}"
        named = {path: None for variant in entry.variants for path in variant.settings.encoders}
        for path in named:
            models[f"{path}/{name}"] = [
                model
                for encoder in look_up(encoders, path, f"{key}.encoders")
                for settings, labels, seed in runs("embed", entry, encoder.labels)
                if path in settings.encoders
                for model in _embedded(
                    corpora, encoder, settings, labels | {"embeddings": name}, seed
                )
            ]
    for path, variants in encoders.items():
        for encoder in variants:
            for model in _joint_lexicons(corpora, encoder):
                models.setdefault(f"{path}/{model.labels['embeddings']}", []).append(model)
    return models


def _embedded(
    corpora: Corpora, encoder: ModelRef, entry: Embeddings, labels: dict[str, Any], seed: int
) -> Iterator[ModelRef]:
    key = f"embeddings.{labels['embeddings']}"
    if entry.init != "random" and not encoder.languages:
        raise UserError(
            f"{key}.init: `{entry.init}` starts from the encoder's lexicon, and "
            f"{labels['encoder']!r} has no `language`"
        )
    if entry.init == "keep":
        variants = corpora.ids_under(entry.language, encoder.inputs["encoder"], f"{key}.language")
        vocab_size = encoder.shape.vocab_size
    else:
        variants = corpora.ids(entry.language, f"{key}.language")
        vocab_size = corpora.vocab_size(entry.language)
    optimiser = entry.optimiser or ("muon" if encoder.shape.built_here else "adamw")
    frozen = "encoder" in entry.freeze
    if not frozen:
        labels = labels | {"trains_encoder": True}
    for ids in variants:
        # Two languages may sweep one setting. The column then shows the value of the one scored.
        if entry.language in encoder.languages and not agree(encoder.labels, ids.labels):
            continue
        own = labels | inherited(ids)
        inputs = {**encoder.inputs, "corpus": ids.job}
        if entry.reads_source_text:
            inputs["text"] = _text(corpora, entry.language, own, f"{key}.language")
            inputs["source_text"] = _text(
                corpora, encoder.languages[0], encoder.labels, f"{key}.init"
            )
        node = corpora.plan.add(
            "embed",
            "embed",
            f"{labels['encoder']}/{labels['embeddings']}",
            job_settings(EmbedSettings, entry, optimiser=optimiser),
            labels=own | {"language": entry.language, "test_set": ids.job.digest},
            seed=seed,
            inputs=inputs,
            cost=encoder.shape.cost(entry.tokens, vocab_size, entry.devices),
        )
        parts = {**encoder.inputs, "lexicon": node.job} if frozen else {"encoder": node.job}
        yield ModelRef(parts, own, [entry.language], encoder.shape)


def _text(corpora: Corpora, language: str, labels: dict[str, Any], key: str) -> Job:
    return next(text.job for text in corpora.text(language, key) if agree(text.labels, labels))


def _joint_lexicons(corpora: Corpora, encoder: ModelRef) -> Iterator[ModelRef]:
    """Disjoint joint pretraining leaves a lexicon for each further language, named after it."""
    for language in encoder.labels["l1"][len(encoder.languages) :]:
        labels = encoder.labels | {"embeddings": f"joint-{language}"}
        node = corpora.plan.add(
            "embed",
            "joint_lexicon",
            f"{labels['encoder']}/{language}",
            JointLexiconJob(language=language),
            labels=labels | {"language": language},
            inputs=encoder.inputs,
        )
        inputs = {**encoder.inputs, "lexicon": node.job}
        yield replace(encoder, inputs=inputs, labels=labels, languages=[language], keep=[])
