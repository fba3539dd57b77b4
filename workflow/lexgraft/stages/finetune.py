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
from lexgraft.tasks.leakage import without_copies
from lexgraft.tasks.scoring import baseline, predictor, read_task_split, record_scores, warn
from lexgraft.tasks.task_model import TASK_TYPES, TaskModel
from lexgraft.training.device import Device, derived_seed
from lexgraft.training.loop import train

# A small set is passed over more often, until there have been a few hundred updates.
FEWEST_UPDATES = 300


def run(work: Work) -> None:
    settings = work.settings(FinetuneJob)
    device = Device.detect()
    task, train_data, dev = _training_data(work, settings)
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

    has_dev = bool(task.count_labels(dev))
    if not has_dev:
        warn(work, "No labelled dev example differs from the test data, so the last step is kept.")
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
        evaluate=evaluate if has_dev else None,
        keep_best=True,
    )
    work.record("passes", progress.tokens / examples.tokens, split="train")
    conditions = {"model": predictor(work, model, device), "majority": baseline(task)}
    record_scores(work, task, conditions)
    model.save(work.output)
    model.export(work.output / "model")


def _training_data(work: Work, settings: FinetuneJob) -> tuple[Task, Columns, Columns]:
    """The task, and its train and dev data without any test example."""
    splits = ("train", "dev", "test")
    train_data, dev, test = (read_task_split(work.inputs["data"], split) for split in splits)
    assert train_data and dev, "the planner asks for train, and the reader holds dev out of it"
    task = TASK_TYPES[settings.task.type].fit(settings.task, train_data)
    train_data, from_train = without_copies(task, train_data, test)
    dev, from_dev = without_copies(task, dev, test)
    if not task.count_labels(train_data):
        raise UserError(
            "Every training example also stands in the test data: check the task's files."
        )
    removed = {
        "training examples that also stand in the test data": from_train,
        "dev examples that also stand in the test data, when choosing the checkpoint": from_dev,
    }
    work.facts["dropped"] = {cause: count for cause, count in removed.items() if count}
    return task, train_data, dev


def _trainable_model(work: Work, settings: FinetuneJob) -> Model:
    model = load_model(work.inputs)
    encoder = model.encoder
    freeze(encoder, [], settings.freeze)
    if settings.adapters:
        encoder.adapters = Adapters(encoder.body, settings.adapters)
    if settings.lexicon == "new":
        vocabulary = new_vocabulary(work.inputs["corpus"], model.vocabulary, encoder)
        lexicon = Lexicon(vocabulary, encoder, characters=encoder.body.two_way)
        lexicon.draw_rows()
        return Model(encoder, lexicon)
    model.lexicon.requires_grad_(False)
    model.noise = settings.noise * float(model.lexicon.rows.std(0).mean())
    return model


def _usual_rate(model: Model, settings: FinetuneJob) -> float:
    if "encoder" in settings.freeze:
        return 5e-4 if settings.adapters else 5e-3
    return float(5e-5 * (768 / max(96, model.encoder.body.width)) ** 1.65)
