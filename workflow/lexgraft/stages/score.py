"""Score a fine-tuned model in a language that it was not trained on, through its own lexicon."""

from lexgraft.study.work import Work
from lexgraft.tasks.scoring import predictor, record_scores
from lexgraft.tasks.task_model import TaskModel
from lexgraft.training.device import Device


def run(work: Work) -> None:
    device = Device.detect()
    model = TaskModel.load(work.inputs)
    work.facts["device"] = device.facts["device"]
    conditions = {"model": predictor(work, model, device), "majority": model.task.baseline}
    record_scores(work, model.task, conditions)
