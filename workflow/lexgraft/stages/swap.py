"""Put a new language's lexicon into a fine-tuned model, export it, and score it zero-shot."""

from lexgraft.models.checkpoint import load_lexicon
from lexgraft.models.model import Model
from lexgraft.study.work import Work
from lexgraft.tasks.scoring import predictor, record_scores
from lexgraft.tasks.task_model import TaskModel
from lexgraft.training.device import Device


def run(work: Work) -> None:
    device = Device.detect()
    unswapped = TaskModel.load({"encoder": work.inputs["encoder"]})
    encoder, task = unswapped.model.encoder, unswapped.task
    lexicon = load_lexicon(work.inputs["lexicon"], encoder)
    swapped = TaskModel(Model(encoder, lexicon), task, unswapped.head)
    swapped.export(work.output / "model")
    work.facts["device"] = device.facts["device"]
    if "data" in work.inputs:
        conditions = {
            "model": predictor(work, swapped, device),
            "no-swap": predictor(work, unswapped, device),
            "majority": task.baseline,
        }
        record_scores(work, task, conditions)
    work.facts["scored"] = any(row.get("split") == "test" for row in work.metrics)
