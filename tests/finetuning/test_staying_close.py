"""Regularisers, few-shot training, and resuming with every method at once."""

import os
import signal

import pytest

from finetuning.sisters import BOTH, Lab
from lexgraft.errors import UserError
from lexgraft.finetuning.datasets import Dataset
from lexgraft.finetuning.objective import Objective
from lexgraft.models.model import Model


def test_an_anchor_shortens_the_distance_to_the_start(lab):
    plain, anchored = lab(), lab(anchor=1)
    assert 0 < anchored.distance() < plain.distance() / 3
    assert anchored.value("distance_from_start") == pytest.approx(anchored.distance(), rel=1e-4)


def test_patience_stops_early(lab, monkeypatch):
    scores = iter([0.5, 0.4, 0.3])
    monkeypatch.setattr(Dataset, "dev_score", lambda *_: ("accuracy", next(scores), 1))
    assert lab(patience=2, evaluations=8).value("tokens") == pytest.approx(3000, abs=256)


def test_dropout_drops_its_share_in_training_alone(lab, monkeypatch):
    zeros, hidden = {}, Model.hidden

    def watched(model, *inputs):
        def count(module, _inputs, output):
            zeros[module.training] = float((output == 0).float().mean())

        with model.encoder.body.network.embeddings.drop.register_forward_hook(count):
            return hidden(model, *inputs)

    monkeypatch.setattr(Model, "hidden", watched)
    lab(dropout=0.3, tokens=200)
    assert zeros == pytest.approx({True: 0.3, False: 0}, abs=0.03)


def test_few_shots_help_are_marked_and_are_all_that_is_read(lab, monkeypatch):
    seen, judged, loss, dev_score = set(), set(), Objective.loss, Dataset.dev_score

    def watched(objective, batch):
        seen.update(batch.index if batch.source else [])
        return loss(objective, batch)

    plain = lab()
    monkeypatch.setattr(Objective, "loss", watched)
    monkeypatch.setattr(
        Dataset, "dev_score", lambda s, d: judged.add(s.spec.shots) or dev_score(s, d)
    )
    few = lab(**BOTH, shots=12, sampling="uniform")
    assert (len(seen), judged) == (12, {None})
    assert few.accuracy("b", shots=12) > plain.accuracy("b") + 0.15
    assert (few.supervision("a"), few.supervision("b")) == ("supervised", "few-shot")
    assert few.study.metrics.query("language == 'a'").shots.isna().all()
    with pytest.raises(UserError, match="`shots` is 46, and there are only 45"):
        lab(**BOTH, shots=46)


def test_a_run_with_every_method_resumes_to_the_same_weights(lab, tmp_path, monkeypatch):
    entry = {
        "task": ["pos", "topics"],
        "translate_train": {"language": "b", "dictionary": lab.word_list},
        "adversary": {"languages": "b"},
        "curriculum": ["pos", ["pos", "topics"]],
        "weighting": "uncertainty",
        "private": "norms",
        "tokens": 3000,
    }
    entry |= {"mixup": 1, "tag": True, "tying": 0.1, "anchor": 0.1, "unfreeze": 0.9}
    entry |= {"noise": 1, "dropout": 0.1, "sampling": "uniform"}
    unbroken, loss, steps = lab(**entry), Objective.loss, []

    def interrupted(objective, batch):
        steps.append(batch.source)
        if len(steps) == 5:
            os.kill(os.getpid(), signal.SIGTERM)
        return loss(objective, batch)

    monkeypatch.setattr(Objective, "loss", interrupted)
    with pytest.raises(SystemExit):
        Lab(tmp_path)(**entry)
    resumed = Lab(tmp_path)(**entry)
    assert len(steps) < 17, "it started again"
    files = [path.relative_to(unbroken.folder) for path in unbroken.folder.rglob("*.safetensors")]
    assert len(files) == 6
    for file in files:
        assert (resumed.folder / file).read_bytes() == (unbroken.folder / file).read_bytes(), file
    for metric in ("passes", "loss_weight"):
        values = [one.value(metric, task="pos", language="b") for one in (resumed, unbroken)]
        assert values[0] == values[1]
