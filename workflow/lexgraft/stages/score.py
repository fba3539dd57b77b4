"""Score a fine-tuned model on further data: another language, or another of its tasks."""

from lexgraft.config.finetuning import ScoreJob
from lexgraft.spec.work import Work
from lexgraft.tasks.scoring import baseline, predictor, record_scores, unseen_splits
from lexgraft.tasks.task_model import TaskModel
from lexgraft.training.device import prepare_device


def run(work: Work) -> None:
    settings, device = work.settings(ScoreJob), prepare_device()
    model = TaskModel.load(work.inputs, settings.head, settings.reader)
    if settings.export:
        model.export(work.output / "model")
    work.facts["device"] = device.facts["device"]
    conditions = {"model": predictor(work, model, device), "majority": baseline(model.task)}
    record_scores(work, model.task, conditions, unseen_splits(work, work.inputs["encoder"]))
