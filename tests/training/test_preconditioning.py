"""Updates that tokens with similar contexts share."""

import numpy as np
import pyarrow as pa
import pytest
import torch

from lexgraft.config.training import Training
from lexgraft.data.samples import BREAK
from lexgraft.training.batching import within
from lexgraft.training.device import Device
from lexgraft.training.lm_data import Sentences, causal_examples, masked_examples, packed
from lexgraft.training.optimiser import HELD_ROWS, Optimiser, Progress
from lexgraft.training.preconditioning import Preconditioner, shared_step, text_of
from running import run_study

CPU = Device(torch.device("cpu"), bf16=False)


def test_a_shared_step_is_the_librarys_muon_step_for_a_linear_map():
    torch.manual_seed(0)
    features, goal = torch.randn(50, 12), torch.randn(50, 8)
    linear = torch.zeros(12, 8, requires_grad=True)
    (features @ linear - goal).square().sum().backward()
    torch.optim.Muon([linear], 1, weight_decay=0, adjust_lr_fn="match_rms_adamw").step()
    theirs, ours = -features @ linear.detach(), shared_step(features, -2 * goal)
    # The library computes in bf16.
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


@pytest.mark.parametrize("packs", [False, True])
@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_the_text_is_the_batches_without_masks_or_padding(make_model, rows, objective, packs):
    model, rng = make_model(objective=objective), np.random.default_rng(0)
    rows = [row[:14] for row in rows]
    sentences = Sentences.of(pa.table({"ids": rows}))
    examples = causal_examples(sentences, model)
    if objective == "masked":
        examples = masked_examples(sentences, model, 0.5, rng)
    text = text_of((packed(examples, 32, rng) if packs else examples).batches(128), model)
    runs = (run[run != BREAK].tolist() for run in np.split(text, np.flatnonzero(text == BREAK)))
    assert sorted(filter(None, runs)) == sorted(rows)


def test_no_text_beyond_the_budget_is_counted(make_model, sentences):
    batches = causal_examples(sentences, make_model()).passes(64, np.random.default_rng(0))
    *earlier, last = (batch.tokens for batch in within(batches, 500))
    assert sum(earlier) < 500 <= sum(earlier) + last


def test_a_row_moves_with_those_that_share_its_contexts_unless_it_is_held(make_model):
    model = make_model()
    table = model.lexicon.rows
    setattr(table, HELD_ROWS, torch.tensor([12]))
    frames = {10: (30, 31), 11: (30, 31), 12: (30, 31), 20: (32, 33), 21: (32, 33)}
    text = np.concatenate([[BREAK, a, word, b] for word, (a, b) in frames.items()] * 20)
    precondition = Preconditioner(model, text, 0)
    optimiser = Optimiser(model.lexicon, Training(weight_decay=0), CPU)
    before, table.grad = table.detach().clone(), torch.zeros_like(table)
    table.grad[10, 0] = 1
    optimiser.step(0.01)
    assert table[11].equal(before[11])
    precondition(Progress(step=4), optimiser)
    moved = (table - before)[:, 0]
    assert moved[11] < -2 * abs(moved[20])
    assert moved[12] == 0
    # As when another language is drawn.
    before = table.detach().clone()
    optimiser.step(0.01)
    precondition(Progress(step=8), optimiser)
    assert table.equal(before)


def _losses(folder, language, tokens):
    both = {"language": "xx", "tokens": tokens, "batch_tokens": 256, "evaluations": 1}
    shape, plain = {"layers": 1, "width": 32}, {"precondition": False}
    new = both | {"encoders": "plain", "init": "random"}
    config = {
        "study": "contexts",
        "seeds": [0],
        "export": "none",
        "languages": {"xx": language},
        "encoders": {"usual": both | shape, "plain": both | shape | plain},
        "embeddings": {"usual": new, "plain": new | plain},
    }
    rows = run_study(config, folder).metrics.query("metric == 'loss' and split == 'dev'")
    rows = rows[rows.step.isna()]
    return rows.set_index(["stage", rows.embeddings.fillna(rows.encoder)]).value


def test_by_default_both_stages_learn_a_language_sooner(tmp_path):
    losses = _losses(tmp_path, {"generator": "grammar", "sentences": 3000}, 15_000)
    for stage in ("pretrain", "embed"):
        assert losses[stage, "usual"] < losses[stage, "plain"] - 0.05


def test_a_text_without_telling_contexts_trains_too(tmp_path):
    sizes = {"sentences": 50, "dev_sentences": 5, "test_sentences": 5}
    assert np.isfinite(
        _losses(tmp_path, {"generator": "uniform", "vocab_size": 2, **sizes}, 1500)
    ).all()
