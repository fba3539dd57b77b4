"""The compiled step, on the GPU if there is one."""

import copy
import logging
import os
import signal
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
import torch._inductor.config
from torch.nn import functional

from lexgraft.config.training import Training
from lexgraft.errors import UserError
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.parts import body_weights, freeze
from lexgraft.spec.work import Work
from lexgraft.training.batching import Examples
from lexgraft.training.compiled import FEWEST_TOKENS, compile_step, compiling_pays
from lexgraft.training.device import prepare_device
from lexgraft.training.lm import lm_loss
from lexgraft.training.lm_data import packed
from lexgraft.training.loop import train
from training.plain import examples_of, plain_loss, shaken

ROWS, LENGTH = 4, 32
cpu_only = pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU does not repeat its bits")


def usual_batches(sentences, model):
    rng = np.random.default_rng(0)
    slots = ROWS * LENGTH if model.encoder.body.causal else 56
    for batch in packed(examples_of(sentences, model), LENGTH, rng).passes(ROWS * LENGTH, rng):
        yield replace(batch, slots=slots) if batch.size == ROWS else batch


def unpacked(batch):
    columns = {name: batch[name].flatten().numpy() for name in ("ids", "targets", "position_ids")}
    return Examples(
        np.diff(np.flatnonzero(np.append(columns.pop("position_ids"), 0) == 0)), columns
    )


def grafted(model):
    own = body_weights(model.encoder, ["layer 1"])
    lexicon = Lexicon(model.vocabulary, model.encoder, own_weights=own, adapters=4)
    with torch.no_grad():
        for weight in lexicon.parameters():
            weight.add_(0.2 * torch.randn_like(weight))
    freeze(model.encoder, [lexicon], ["encoder"])
    return Model(model.encoder, lexicon).eval()


def assert_follows_the_plain_computation(model, sentences, bf16):
    """On other batches and weights than those that the step was recorded with."""
    device = replace(prepare_device(), bf16=bf16)
    moved = copy.deepcopy(model).to(device.place)
    trained, plain_trained = (
        [w for w in m.parameters() if w.requires_grad] for m in (moved, model)
    )
    first, *others = islice((b for b in usual_batches(sentences, model) if b.slots), 4)
    step = compile_step(moved, trained, lambda batch: lm_loss(moved, batch), device, first)
    for batch in others:
        with torch.no_grad():
            for ours, theirs in zip(trained, plain_trained, strict=True):
                ours.copy_(theirs.add_(0.02 * torch.randn_like(theirs)))
        loss, parts = step(batch)
        assert all(part is None or part.is_contiguous() for part in parts)
        plain = plain_loss(model, unpacked(batch))
        wanted = torch.autograd.grad(plain, plain_trained, allow_unused=True)
        ours, theirs = (
            torch.cat([part.flatten().cpu() for part in found if part is not None])
            for found in (parts, wanted)
        )
        assert loss.item() == pytest.approx(plain.item(), rel=0.01 if bf16 else 1e-5)
        if bf16:
            assert functional.cosine_similarity(ours, theirs, dim=0) > 0.99
        else:
            torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-3)


@pytest.fixture
def recorded_only(monkeypatch):
    """Runs the recorded operators as they are, which needs no compiler."""
    monkeypatch.setattr(torch, "compile", lambda graph, **_: graph)


@pytest.mark.parametrize("graft", [False, True], ids=["whole", "adapters and own layers"])
@pytest.mark.parametrize("positions", ["rotary", "absolute"])
@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_the_recorded_step_is_the_plain_one(
    objective, positions, graft, make_model, sentences, recorded_only
):
    model = shaken(make_model(objective=objective, positions=positions, heads=2))
    assert_follows_the_plain_computation(grafted(model) if graft else model, sentences, False)


@pytest.mark.system
@pytest.mark.parametrize(
    ("shape", "bf16"),
    [({"objective": "masked"}, False), ({"objective": "causal", "positions": "absolute"}, True)],
    ids=["fp32", "bf16"],
)
def test_the_compiled_step_is_the_plain_one(shape, bf16, make_model, sentences):
    model = shaken(make_model(layers=1, heads=2, **shape))
    assert_follows_the_plain_computation(model, sentences, bf16)


@pytest.fixture
def run(tmp_path, make_model, sentences):
    def run(scratch, after_step=None, compiles=True, dropout=0.1):
        (tmp_path / scratch).mkdir(exist_ok=True)
        work, model = Work({}, 0, {}, tmp_path, tmp_path / scratch), make_model(layers=1)
        train(
            work,
            replace(prepare_device(), bf16=False),
            model,
            usual_batches(sentences, model),
            lambda batch: lm_loss(model, batch),
            Training(optimiser="muon", dropout=dropout),
            tokens=3000,
            rate=0.01,
            after_step=after_step,
            compiles=compiles,
        )
        return model.state_dict(), work.facts

    return run


@pytest.mark.system
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_training_by_cuda_graph_follows_plain_training(run):
    weights, facts = run("replayed", dropout=0)
    assert "compile_seconds" in facts
    torch.testing.assert_close(
        weights, run("plain", compiles=False, dropout=0)[0], rtol=0, atol=2e-3
    )


@pytest.mark.system
@cpu_only
def test_a_resumed_compiled_run_equals_an_unbroken_one(run):
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        unbroken, facts = run("unbroken")
        with pytest.raises(SystemExit):
            run("broken", lambda p, _: p.step == 7 and os.kill(os.getpid(), signal.SIGTERM))
        torch.testing.assert_close(run("broken")[0], unbroken, rtol=0, atol=0)
        assert "compile_seconds" in facts
        torch.testing.assert_close(run("plain", compiles=False)[0], unbroken, rtol=0, atol=2e-3)
    finally:
        torch.set_num_threads(threads)


@cpu_only
def test_training_carries_on_without_a_compiler(run, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "empty"))
    with torch._inductor.config.patch({"cpp.cxx": ("no-such-compiler",)}):
        weights, facts = run("tried")
    assert [r for r in caplog.records if r.levelno == logging.WARNING and "compiler" in r.message]
    assert "compile_seconds" not in facts
    torch.testing.assert_close(weights, run("plain", compiles=False)[0], rtol=0, atol=0)


def test_long_runs_compile_unless_told_otherwise(monkeypatch):
    for choice, expected in {"": [0, 1], "always": [1, 1], "never": [0, 0]}.items():
        monkeypatch.setenv("LEXGRAFT_COMPILE", choice)
        assert [compiling_pays(FEWEST_TOKENS - 1), compiling_pays(FEWEST_TOKENS)] == expected
    monkeypatch.setenv("LEXGRAFT_COMPILE", "1")
    with pytest.raises(UserError, match="LEXGRAFT_COMPILE is `1`"):
        compiling_pays(0)
