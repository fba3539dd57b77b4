import os
import signal

import numpy as np
import pytest
import torch

from lexgraft.config.training import Training
from lexgraft.errors import UserError
from lexgraft.models.parts import freeze
from lexgraft.models.patches import set_dropout
from lexgraft.spec.tokenizers import SPECIAL_IDS
from lexgraft.spec.work import Work
from lexgraft.training.device import Device
from lexgraft.training.lm import has_converged, lm_loss
from lexgraft.training.lm_data import causal_examples
from lexgraft.training.loop import train
from lexgraft.training.optimiser import Progress, rate_factor

CPU = Device(torch.device("cpu"), bf16=False)


@pytest.fixture
def run(tmp_path, sentences):
    def run(model, scratch="scratch", after_step=None, evaluate=None, tokens=2400, **settings):
        (tmp_path / scratch).mkdir(exist_ok=True)
        work = Work({}, 0, {}, tmp_path, tmp_path / scratch)
        progress = train(
            work,
            CPU,
            model,
            causal_examples(sentences, model).passes(64, np.random.default_rng(0)),
            lambda batch: lm_loss(model, batch, negatives=8),
            Training(**{"optimiser": "muon", "dropout": 0.1, "evaluations": 4, **settings}),
            tokens=tokens,
            rate=0.01,
            evaluate=evaluate,
            after_step=after_step,
        )
        return progress, [row for row in work.metrics if row["metric"] == "loss"]

    return run


def weights(model):
    return {name: weight.detach().clone() for name, weight in model.named_parameters()}


def crash():
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("interrupt", "ending", "resumes_at"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGTERM), SystemExit, 26),
        (crash, KeyboardInterrupt, 21),
    ],
    ids=["SIGTERM", "no warning"],
)
def test_a_resumed_run_equals_an_unbroken_one(
    interrupt, ending, resumes_at, run, make_model, monkeypatch
):
    monkeypatch.setenv("LEXGRAFT_SAVE_SECONDS", "0")
    unbroken, resumed = make_model(), make_model()
    _, curve = run(unbroken, "unbroken", evaluations=1)
    with pytest.raises(ending):
        run(make_model(), after_step=lambda p, _: p.step == 25 and interrupt(), evaluations=1)
    steps = []
    _, resumed_curve = run(resumed, after_step=lambda p, _: steps.append(p.step), evaluations=1)
    assert steps[0] == resumes_at
    assert resumed_curve == curve
    torch.testing.assert_close(weights(resumed), weights(unbroken), rtol=0, atol=0)


def test_frozen_parts_and_special_rows_stay_bit_identical(run, make_model):
    model = make_model()
    freeze(model.encoder, [model.lexicon], ["encoder"])
    before, table = weights(model.encoder), model.table().detach()
    run(model, weight_decay=0.1)
    torch.testing.assert_close(weights(model.encoder), before, rtol=0, atol=0)
    unmoved = (model.table() == table).all(1).nonzero()[:, 0].tolist()
    assert unmoved == [token for role, token in SPECIAL_IDS.items() if role != "unk"]


def test_a_frozen_weight_that_moves_fails_the_job(run, make_model):
    model = make_model()
    freeze(model.encoder, [model.lexicon], ["encoder"])
    with pytest.raises(RuntimeError, match=r"encoder\.specials"):
        run(model, after_step=lambda *_: model.encoder.specials.add_(1e-6))


def test_nan_names_the_step_and_the_setting(run, make_model):
    model = make_model()

    def spoil(progress, _optimiser):
        if progress.step == 3:
            model.lexicon.rows.data.fill_(torch.nan)

    with pytest.raises(UserError, match=r"step 4\b.*learning_rate"):
        run(model, after_step=spoil)


def test_patience_stops_the_run_and_restores_the_best_weights(run, make_model):
    model = make_model()
    scores, seen = iter([1, 3, 2, 2, 9]), []

    def evaluate(_tokens):
        seen.append(weights(model))
        return next(scores)

    progress, _ = run(model, evaluate=evaluate, evaluations=8, patience=2)
    assert progress.scores == [1, 3, 2, 2]
    torch.testing.assert_close(weights(model), seen[1], rtol=0, atol=0)


@pytest.mark.parametrize("tokens", [0, 200])
def test_a_model_is_left_without_dropout_for_scoring(tokens, run, make_model):
    model, ids = make_model(positions="absolute").train(), torch.tensor([[0, 7, 8, 9]])
    set_dropout(model, 0.5)
    run(model, tokens=tokens)
    assert torch.equal(model.hidden(ids), model.hidden(ids))


@pytest.mark.parametrize(
    ("perplexities", "patience", "converged"),
    [
        ([300, 200, 100, 99.1], None, True),
        ([300, 200, 100, 98.9], None, False),
        ([300, 250, 200, 150, 120, 100, 99.4, 98.8], None, False),
        ([300, 100, 110, 110], None, False),
        ([300, 100, 110, 110], 2, True),
        ([300, 100, 110, 110], 3, False),
        ([100], None, False),
    ],
)
def test_converged_means_out_of_patience_or_a_flat_last_quarter(perplexities, patience, converged):
    progress = Progress(scores=list(-np.log(perplexities)))
    assert has_converged(progress, Training(patience=patience)) == converged


def test_schedules():
    linear = Training(warmup=0.1)
    factors = [rate_factor(linear, progress) for progress in (0.05, 0.1, 0.5, 0.75, 1)]
    assert factors == pytest.approx([0.5, 1, 1, 0.5, 0])
    noam = Training(warmup=0.04, schedule="inverse-sqrt")
    for step in (100, 4000, 50_000):
        published = min(step**-0.5, step * 4000**-1.5)
        assert rate_factor(noam, step / 100_000) == pytest.approx(published * 4000**0.5)
