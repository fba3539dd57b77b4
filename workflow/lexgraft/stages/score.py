"""Score a fine-tuned model on further data: another language, or another of its tasks."""

from lexgraft.spec.work import Work
from lexgraft.study.schema.finetuning import ScoreJob
from lexgraft.tasks.leakage import without_copies
from lexgraft.tasks.scoring import baseline, predictor, read_task_split, record_scores, warn
from lexgraft.tasks.task_model import TaskModel
from lexgraft.training.device import Device


def run(work: Work) -> None:
    settings, device = work.settings(ScoreJob), Device.detect()
    model = TaskModel.load(work.inputs, settings.head, settings.reader)
    if settings.export:
        model.export(work.output / "model")
    work.facts["device"] = device.facts["device"]
    conditions = {"model": predictor(work, model, device), "majority": baseline(model.task)}
    record_scores(work, model.task, conditions)
    # Fine-tuning reads no file of a language that it does not train on, so it kept these.
    test, copies = read_task_split(work.inputs["data"], "test"), 0
    for role, folder in work.inputs.items():
        if test and role.startswith("training_data"):
            test, found = without_copies(model.task, test, read_task_split(folder, "train"))
            copies += found
    if copies:
        warn(work, f"Test examples that also stand in the training data: {copies:,}.")
