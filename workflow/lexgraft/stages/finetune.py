"""Train an encoder and a head on one language's labels. The checkpoint is chosen on its dev."""

import numpy as np
import torch

from lexgraft.errors import UserError
from lexgraft.models.adapters import Adapters
from lexgraft.models.checkpoint import load_model
from lexgraft.models.lexicon import Lexicon, new_vocabulary
from lexgraft.models.model import Model
from lexgraft.models.parts import freeze
from lexgraft.study.schema.finetuning import FinetuneJob
from lexgraft.study.work import Work
from lexgraft.tasks.base import Columns, Task
from lexgraft.tasks.leakage import without_test_examples
from lexgraft.tasks.scoring import predictor, read_task_split, record_scores
from lexgraft.tasks.task_model import TASK_TYPES, TaskModel
from lexgraft.training.device import Device, derived_seed
from lexgraft.training.loop import train

# A small set is passed over more often, until there have been a few hundred updates.
FEWEST_UPDATES = 300


def run(work: Work) -> None:
    settings = work.settings(FinetuneJob)
    device = Device.detect()
    task, train_data = _training_data(work, settings)
    dev = read_task_split(work.inputs["data"], "dev")
    assert dev is not None, "the reader holds dev out of train"
    torch.manual_seed(derived_seed(work.seed, "finetune"))
    model = TaskModel(_trainable_model(work, settings), task)
    examples = task.examples(model.model, train_data)
    tokens = settings.tokens
    if tokens is None:
        enough = min(20 * examples.tokens, FEWEST_UPDATES * settings.batch_tokens)
        tokens = max(3 * examples.tokens, enough)

    def evaluate(step: int) -> float:
        metric, (value, count) = next(iter(task.score(dev, model.predict(dev, device)).items()))
        work.record(metric, value, split="dev", step=step, n=count)
        return value

    rng = np.random.default_rng(derived_seed(work.seed, "batches"))
    progress = train(
        work,
        device,
        model,
        examples.passes(settings.batch_tokens, rng),
        model.loss,
        settings,
        tokens=tokens,
        rate=_usual_rate(model.model, settings),
        evaluate=evaluate,
        keep_best=True,
    )
    work.record("passes", progress.tokens / examples.tokens, split="train")
    record_scores(work, task, {"model": predictor(work, model, device), "majority": task.baseline})
    model.save(work.output)
    model.export(work.output / "model")


def _training_data(work: Work, settings: FinetuneJob) -> tuple[Task, Columns]:
    everything, test = (read_task_split(work.inputs["data"], split) for split in ("train", "test"))
    assert everything is not None, "the planner checks that there is a train split"
    task = TASK_TYPES[settings.task.type].fit(settings.task, everything)
    kept, removed = without_test_examples(task, everything, test)
    if not task.texts(kept):
        raise UserError(
            "Every training example also stands in the test data: check the task's files."
        )
    if removed:
        work.facts["dropped"] = {"training examples that also stand in the test data": removed}
    return task, kept


def _trainable_model(work: Work, settings: FinetuneJob) -> Model:
    model = load_model(work.inputs)
    encoder = model.encoder
    freeze(encoder, [], settings.freeze)
    if settings.adapters:
        encoder.adapters = Adapters(encoder.body, settings.adapters)
    if settings.lexicon == "new":
        lexicon = Lexicon(new_vocabulary(work.inputs["corpus"], model.vocabulary, encoder), encoder)
        lexicon.draw_rows()
        return Model(encoder, lexicon)
    model.lexicon.requires_grad_(False)
    model.noise = settings.noise * float(model.lexicon.rows.std(0).mean())
    return model


def _usual_rate(model: Model, settings: FinetuneJob) -> float:
    if "encoder" in settings.freeze:
        return 5e-4 if settings.adapters else 5e-3
    return float(5e-5 * (768 / max(96, model.encoder.body.width)) ** 1.65)
