"""Put a new language's lexicon into a fine-tuned model, export it, and score it zero-shot."""

from lexgraft.config.finetuning import ScoreJob
from lexgraft.spec.work import Work
from lexgraft.tasks.scoring import (
    baseline,
    predictor,
    record_graft_check,
    record_scores,
    saved_predictor,
    unseen_splits,
)
from lexgraft.tasks.task_model import TaskModel
from lexgraft.training.device import prepare_device


def run(work: Work) -> None:
    device = prepare_device()
    swapped = TaskModel.load(work.inputs, work.settings(ScoreJob).head)
    swapped.export(work.output / "model")
    work.facts["device"] = device.facts["device"]
    record_graft_check(work)
    if "data" in work.inputs:
        conditions = {
            "model": predictor(work, swapped, device),
            "no-swap": saved_predictor(work.inputs["unswapped"]),
            "majority": baseline(swapped.task),
        }
        record_scores(work, swapped.task, conditions, unseen_splits(work, work.inputs["encoder"]))
    work.facts["scored"] = any(row.get("split") == "test" for row in work.metrics)
