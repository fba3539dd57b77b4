"""The jobs of `init: translations`, and the held-out pairs on which any lexicon is checked."""

from collections.abc import Iterator

from lexgraft.config.embeddings import Embeddings, GraftJob, MachinePairsJob, WordAlignmentJob
from lexgraft.config.encoders import ImportJob
from lexgraft.config.files import PretrainedModel, identity
from lexgraft.config.jobs import Role
from lexgraft.errors import UserError
from lexgraft.planning.corpora import Corpora
from lexgraft.planning.models import ModelRef, inherited, job_settings
from lexgraft.spec.labels import Labels
from lexgraft.store.fingerprint import digest
from lexgraft.store.job import Cost, Job, Node

# What the check of meaning reads, counted as tokens of training.
CHECKED_TOKENS = 5_000
ALIGNMENT_BYTES = 1_000_000_000
TRANSLATOR_PARAMETERS = 250_000_000
TOKENS_IN_A_SENTENCE = 30


def plan_grafts(
    corpora: Corpora, encoder: ModelRef, entry: Embeddings, labels: Labels, is_final: bool
) -> Iterator[ModelRef]:
    """No seed has a part in these jobs."""
    key = f"embeddings.{labels.embeddings}"
    if not encoder.languages:
        raise UserError(f"{key}.init: {labels.encoder!r} has no `language` to translate from")
    original = exported_like(encoder) if is_final else None
    for words in word_alignments(corpora, encoder.languages[0], entry, key):
        own = labels | inherited(words)
        # Grafts can be compared if they hold out the same pairs.
        sources = identity(words.job.settings["parallel"])
        if made := words.job.inputs.get("machine_pairs"):
            sources.append(made.digest)
        held_out = digest(sources or words.job.digest)
        name = own.embeddings if is_final else f"{own.embeddings}@0"
        node = corpora.plan.add(
            "embed",
            "graft",
            f"{labels.encoder}/{labels.embeddings}",
            GraftJob(vocab_size=entry.vocab_size, export_like=original),
            labels=own | Labels(embeddings=name, language=entry.language, test_set=held_out),
            inputs={**encoder.inputs, "words": words.job},
            cost=encoder.shape.cost(CHECKED_TOKENS, gpus=0),
        )
        parts: dict[Role, Job] = {**encoder.inputs, "lexicon": node.job}
        yield ModelRef(parts, own, [entry.language], encoder.shape)


def word_alignments(corpora: Corpora, l1: str, entry: Embeddings, key: str) -> list[Node]:
    """One for each variant of the L2's text."""
    language = entry.language
    has_text = language in corpora.study.languages
    if not has_text and (entry.translator or entry.tokens):
        setting = "translator" if entry.translator else "tokens"
        raise UserError(f"{key}.{setting}: this reads text; add {language!r} under `languages`")
    has_text = has_text and (entry.text or bool(entry.translator))
    if not (has_text or entry.parallel or entry.dictionary):
        raise UserError(
            f"{key}: `init: translations` needs `parallel`, a `dictionary`, or text of "
            f"{language!r} under `languages`"
        )
    settings = WordAlignmentJob(
        l1=l1,
        l2=language,
        parallel=entry.parallel or [],
        dictionary=entry.dictionary,
        pairs=entry.pairs,
    )
    tasks = [name for name in corpora.study.tasks if language in corpora.task_languages(name, key)]
    names = [f"{task}/{language}" for task in tasks] + [language] * bool(entry.tokens)
    scored = corpora.scored(names, key)
    texts: list[Node | None] = [*corpora.text(language, key)] if has_text else [None]
    nodes = []
    for text in texts:
        labels = inherited(*filter(None, [text]))
        inputs: dict[Role, Job] = {"text": text.job} if text else {}
        if translator := entry.translator:
            flops = 2.0 * TRANSLATOR_PARAMETERS * TOKENS_IN_A_SENTENCE * translator.sentences
            cost = Cost(flops, TRANSLATOR_PARAMETERS, gpus=1)
            job = job_settings(MachinePairsJob, translator, languages=[language, l1])
            made = corpora.from_evidence(
                "machine_pairs", language, job, labels, inputs=inputs, cost=cost
            )
            inputs = {**inputs, "machine_pairs": made.job}
        nodes.append(_alignment(corpora, settings, labels, inputs | scored))
    return nodes


def check_inputs(
    corpora: Corpora, encoder: ModelRef, entry: Embeddings, key: str
) -> dict[Role, Job]:
    """For a lexicon that is trained, or has another start."""
    if graft := encoder.inputs.get("lexicon"):
        return {"words": graft.inputs["words"]}
    if not entry.parallel:
        return {}
    if not encoder.languages:
        raise UserError(f"{key}.parallel: {encoder.labels.encoder!r} has no `language`")
    l1, l2 = encoder.languages[0], entry.language
    settings = WordAlignmentJob(l1=l1, l2=l2, parallel=entry.parallel, pairs=0)
    return {"words": _alignment(corpora, settings, Labels(), {}).job}


def exported_like(encoder: ModelRef) -> PretrainedModel | None:
    """The `transformers` checkpoint that an encoder was taken from, if it reads both ways."""
    job = encoder.inputs["encoder"]
    if job.script != "pretrained" or encoder.shape.causal:
        return None
    original = ImportJob.model_validate(job.settings).pretrained
    return original if "model_type" in original.config else None


def _alignment(
    corpora: Corpora, settings: WordAlignmentJob, labels: Labels, inputs: dict[Role, Job]
) -> Node:
    cost = Cost(extra_bytes=ALIGNMENT_BYTES)
    return corpora.from_evidence(
        "word_alignment", settings.l2, settings, labels, inputs=inputs, cost=cost
    )
