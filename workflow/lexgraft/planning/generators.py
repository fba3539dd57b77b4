"""Jobs for generated corpora and for the task data of grammar languages."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, get_args

from lexgraft.config.base import Entry
from lexgraft.config.generators import GeneratedTaskJob, GenerateJob, Generator, Grammar
from lexgraft.config.jobs import Role
from lexgraft.config.tasks import FileTask
from lexgraft.errors import UserError
from lexgraft.planning.models import agree, inherited
from lexgraft.planning.plan import Plan
from lexgraft.spec.generators import meanings_of
from lexgraft.spec.labels import Labels
from lexgraft.spec.names import hint
from lexgraft.spec.tokenizers import FIRST_WORD_ID
from lexgraft.store.job import Cost, Node

Languages = Mapping[str, Entry[Any]]

_CORPUS_ONLY = ("sentences", "dev_sentences", "test_sentences", "tokenizer")


def vocab_size(settings: Generator) -> int:
    """At least the size of the language's own tokenizer."""
    return FIRST_WORD_ID + settings.vocab_size


def plan_generated(
    plan: Plan,
    languages: Languages,
    ids: Callable[[str, str], list[Node]],
    settings: Generator,
    labels: Labels,
) -> list[Node]:
    """A job for each variant of the languages that this one follows, or else just one.

    `ids` plans the token ids of such a language.
    """
    name = labels.language
    _refuse_cycles(languages, [name])
    if isinstance(settings, Grammar):
        _check_sisters(languages, name, settings.family)
    followed = _followed(settings)
    variants = {other: ids(other, f"languages.{name}.{role}") for role, other in followed.items()}
    # A followed language goes by its role, so that renaming it changes no hash.
    update: dict[str, Any] = {"tokenizer": None, **{str(role): role for role in followed}}
    job = GenerateJob(language=settings.model_copy(update=update))
    nodes = []
    for combination in itertools.product(*variants.values()):
        upstream = dict(zip(variants, combination, strict=True))
        inputs = {role: upstream[other].job for role, other in followed.items()}
        # Languages that sweep the same setting move in step, since it has one column.
        if agree(labels, *(node.labels for node in combination)):
            nodes.append(
                plan.add(
                    "corpus",
                    "generate",
                    name,
                    job,
                    labels=inherited(*combination) | labels,
                    inputs=inputs,
                    cost=_cost(settings),
                )
            )
    if not nodes:
        raise UserError(
            f"languages.{name}.sweep: it follows {' and '.join(variants)}, and a setting that "
            "both sweep must have the same values in both"
        )
    return nodes


def plan_generated_task(plan: Plan, grammar: Grammar, task: Any, labels: Labels) -> Node:
    key, splits = f"tasks.{labels.task}", task.data[labels.language]
    if (choices := task.grammar_labels) is None:
        able = [kind for kind in get_args(FileTask) if kind.grammar_labels is not None]
        names = ", ".join(get_args(kind.model_fields["type"].annotation)[0] for kind in able)
        raise UserError(f"{key}.type: a grammar generates data for {names}, not {task.type}")
    given = splits.label or task.label or (task.columns or {}).get("label")
    label = (given or choices[0]) if choices else None
    if choices and label not in choices:
        raise UserError(f"{key}.label: a grammar has no label `{label}`. {hint(label, choices)}")
    if task.type == "retrieval":
        _check_parallel(plan, grammar, labels, key)
    defaults = {setting: Grammar.model_fields[setting].default for setting in _CORPUS_ONLY}
    job = GeneratedTaskJob(
        grammar=grammar.model_copy(update=defaults),
        type=task.type,
        label=label,
        sizes=splits.sizes(),
    )
    return plan.add(
        "corpus", "generated_task", f"{labels.task}-{labels.language}", job, labels=labels
    )


def _cost(settings: Generator) -> Cost:
    """Only log-linear tokens take long: each word's score counts as 400 matrix operations."""
    if getattr(settings, "token_distribution", None) != "log-linear":
        return Cost()
    return Cost(flops=400 * settings.sentences * settings.vocab_size)


def _followed(settings: Any) -> dict[Role, str]:
    """The languages whose sentence lengths or token frequencies this one takes, by setting."""
    roles: tuple[Role, ...] = ("lengths", "frequencies")
    return {role: name for role in roles if isinstance(name := getattr(settings, role, None), str)}


def _refuse_cycles(languages: Languages, path: list[str]) -> None:
    for variant in languages[path[-1]].variants:
        for role, other in _followed(variant.settings).items():
            if other in path:
                circle = " -> ".join([*path[path.index(other) :], other])
                raise UserError(
                    f"languages.{path[-1]}.{role}: these follow each other in a circle: {circle}"
                )
            if other in languages:
                _refuse_cycles(languages, [*path, other])


def _check_parallel(plan: Plan, grammar: Grammar, labels: Labels, key: str) -> None:
    for node in plan.nodes:
        same_task = node.labels | Labels(language=labels.language) == labels
        if same_task and node.job.script == "generated_task":
            other = node.job.settings["grammar"]
            if meanings_of(Grammar.model_validate(other)) != meanings_of(grammar):
                raise UserError(
                    f"{key}.data: `{node.labels.language}` and `{labels.language}` are not "
                    "sisters, so their sentences are not translations. They need the same "
                    "`family`, `vocab_size`, `topics` and `ambiguous`"
                )


def _check_sisters(languages: Languages, name: str, family: int) -> None:
    """Sisters that differ in these settings would be unrelated, with nothing to show it."""

    def meanings(language: str) -> set[tuple]:
        variants = (variant.settings for variant in languages[language].variants)
        return {meanings_of(v) for v in variants if isinstance(v, Grammar) and v.family == family}

    for other in languages:
        if meanings(other) and meanings(other) != meanings(name):
            raise UserError(
                f"languages.{other}: `{other}` and `{name}` are both of family {family}, so they "
                "need the same `vocab_size`, `topics` and `ambiguous`. For an unrelated language, "
                "set another `family`"
            )
