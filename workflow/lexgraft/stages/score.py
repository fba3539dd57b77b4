"""Score a fine-tuned model in a language that it was not trained on, through its own lexicon."""

from lexgraft.study.work import Work
from lexgraft.tasks.leakage import without_copies
from lexgraft.tasks.scoring import baseline, predictor, read_task_split, record_scores, warn
from lexgraft.tasks.task_model import TaskModel
from lexgraft.training.device import Device


def run(work: Work) -> None:
    device = Device.detect()
    model = TaskModel.load(work.inputs)
    work.facts["device"] = device.facts["device"]
    conditions = {"model": predictor(work, model, device), "majority": baseline(model.task)}
    record_scores(work, model.task, conditions)
    # Fine-tuning reads no other language's files, so it could not leave these out.
    if test := read_task_split(work.inputs["data"], "test"):
        trained_on = read_task_split(work.inputs["training_data"], "train")
        if copies := without_copies(model.task, test, trained_on)[1]:
            warn(work, f"Test examples that also stand in the training data: {copies:,}.")
