"""The job that measures the gap between languages, before and after a fine-tuning run."""

from lexgraft.config.methods import GapJob
from lexgraft.errors import UserError
from lexgraft.planning.models import ModelRef
from lexgraft.planning.task_data import scored_data, scoring_cost
from lexgraft.planning.training_sets import TrainingSet
from lexgraft.spec.labels import Labels
from lexgraft.spec.names import numbered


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
