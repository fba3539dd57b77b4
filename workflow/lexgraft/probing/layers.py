"""The probes of one task on stored features, with the rows that they give."""

import math
from collections.abc import Callable
from functools import partial

from torch import Tensor

from lexgraft.probing.classifiers import Probes
from lexgraft.probing.code_length import online_code_length
from lexgraft.probing.controls import control_task
from lexgraft.probing.examples import Task
from lexgraft.probing.fitting import Fitter
from lexgraft.probing.scoring import Rows, Scores, main_score, score

Record = Callable[..., None]
HeldOut = dict[str, Scores]


def fit_and_score(fitter: Fitter, task: Task, mix: bool = False) -> tuple[Probes, HeldOut]:
    def scores(probes: Probes, split: str) -> Scores:
        return score(task, split, fitter.predict(probes, task.splits[split]))

    probes = fitter.fit(task, lambda probes: main_score(scores(probes, "dev")), mix)
    return probes, {split: scores(probes, split) for split in ("dev", "test")}


def probe_layers(fitter: Fitter, task: Task, record: Record) -> tuple[Rows, HeldOut]:
    _, scores = fit_and_score(fitter, task)
    best = int(main_score(scores["dev"]).argmax())
    record("best_layer", best, split="dev")
    rows = Rows(record, task, best)
    for split in scores:
        rows.add(split, scores[split])
    return rows, scores


def probe_one(fitter: Fitter, task: Task, record: Record, mix: bool = False) -> Probes:
    """For features without layers, or a mix of the layers."""
    probes, scores = fit_and_score(fitter, task, mix)
    for split in scores:
        Rows(record, task).add(split, scores[split])
    return probes


def probe_mix(fitter: Fitter, task: Task, record: Record) -> list[float]:
    """Returns the weight that each layer got."""
    mix = probe_one(fitter, task, partial(record, condition="scalar-mix"), mix=True).mix
    assert mix is not None
    return mix.logits.softmax(1)[0].tolist()


def probe_control(fitter: Fitter, rows: Rows, scores: HeldOut, words: list[str]) -> None:
    """The control task is read at the layer that the real one chose."""
    control = control_task(rows.task, words, fitter.seed)
    control_rows = Rows(partial(rows.record, condition="control-task"), control, rows.layer)
    for split, found in fit_and_score(fitter, control)[1].items():
        control_rows.add(split, found)
        rows.add(split, {"selectivity": scores[split][control.metric] - found[control.metric]})


def probe_code_length(fitter: Fitter, rows: Rows) -> None:
    task = rows.task
    if task.classes > 1:
        bits: Tensor = online_code_length(fitter, task)
        uniform = len(task.splits["train"]) * math.log2(task.classes)
        rows.add("train", {"code_length": bits, "compression": uniform / bits})
