"""The jobs that measure the gap between languages, and that gather features to rank sources."""

from lexgraft.config.jobs import Role
from lexgraft.config.methods import FeaturesJob, GapJob, Ranker
from lexgraft.config.tokenizers import TokenizerSettings
from lexgraft.errors import UserError
from lexgraft.planning.corpora import Corpora
from lexgraft.planning.models import ModelRef
from lexgraft.planning.task_data import scored_data, scoring_cost
from lexgraft.planning.training_sets import TrainingSet
from lexgraft.spec.labels import Labels
from lexgraft.spec.names import look_up, numbered
from lexgraft.store.job import Job


def plan_gap(training: TrainingSet, tuned: ModelRef, task: str) -> None:
    corpora, key = training.corpora, f"{training.key}.gap"
    if corpora.study.tasks[task].variants[0].settings.type != "retrieval":
        raise UserError(f"{key}: {task!r} is no `retrieval` task, so its rows are not parallel")
    data = {
        language: nodes[0].job
        for language in sorted(corpora.task_languages(task, key))
        if (nodes := scored_data(corpora, task, language, training.key, tuned.labels))
    }
    home = next((one for one in training.labelled + tuned.languages if one in data), None)
    if home is None or len(data) < 2:
        raise UserError(
            f"{key}: {task!r} needs dev or test data in {training.labelled[0]!r} and in another"
        )
    languages = sorted(data, key=lambda language: language != home)
    inputs = {numbered("data", index): data[name] for index, name in enumerate(languages)}
    corpora.plan.add(
        "finetune",
        "gap",
        f"{tuned.labels.encoder}/{tuned.labels.finetuning}/gap",
        GapJob(languages=languages, readers=list(map(training.reader, languages))),
        labels=tuned.labels | Labels(task=task, compared_with=home),
        inputs=tuned.inputs
        | {"start": training.encoder.inputs["encoder"], **inputs, **training.learned()},
        cost=scoring_cost(tuned),
    )


FEWEST_CANDIDATES = 4
"""With one left out, each other target still has two candidates to compare."""


def plan_ranking(corpora: Corpora, ranker: Ranker) -> None:
    study, key = corpora.study, "ranking.finetuning"
    for name in ranker.finetuning:
        look_up(study.finetuning, name, key)
    runs = [
        node
        for node in corpora.plan.nodes
        if node.job.script == "finetune" and node.labels.finetuning in ranker.finetuning
    ]
    plain = all(numbered("data", 1) not in run.job.inputs and not run.labels.shots for run in runs)
    if not plain or len({run.labels.task for run in runs}) > 1:
        raise UserError(
            f"{key}: these entries have to train on one task, each on all of one language"
        )
    trained_on = {run.labels.language: run.job.inputs["data"] for run in runs}
    if len(trained_on) < FEWEST_CANDIDATES:
        raise UserError(
            f"{key}: a ranker needs {FEWEST_CANDIDATES} training languages, and these entries "
            f"have {len(trained_on)}; sweep `language`"
        )
    languages = sorted({*study.languages, *trained_on})
    inputs: dict[Role, Job] = {}
    for index, ids in enumerate(corpora.joint_ids(languages, TokenizerSettings(), key)[0]):
        inputs |= {numbered("ids", index): ids.job, numbered("text", index): ids.job.inputs["text"]}
        if data := trained_on.get(languages[index]):
            inputs[numbered("labels", index)] = data
    if task := ranker.treebanks:
        key = "ranking.treebanks"
        if look_up(study.tasks, task, key).variants[0].settings.type != "parsing":
            raise UserError(f"{key}: {task!r} is no `parsing` task")
        for language, splits in corpora.task_languages(task, key).items():
            if language in languages and splits & {"train", "dev"}:
                role = numbered("trees", languages.index(language))
                inputs[role] = corpora.task(task, language, key)[0].job
    corpora.plan.add(
        "corpus",
        "source_features",
        "source-features",
        FeaturesJob(languages=languages, distances=ranker.distances),
        labels=Labels(ranks=ranker.finetuning),
        inputs=inputs,
    )
