"""Each fast path against the plain fp32 computation."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from lexgraft.models.dropout import dropout
from lexgraft.training import softmax
from lexgraft.training.batching import IGNORE
from lexgraft.training.lm import lm_loss
from lexgraft.training.lm_data import causal_examples, masked_examples, with_round_count
from lexgraft.training.optimiser import Muon

CPU = torch.device("cpu")
SHAPES = [
    {"objective": objective, **other}
    for objective in ("causal", "masked")
    for other in ({}, {"positions": "absolute"}, {"architecture": "lstm"})
]


def padded_batch(model, sentences):
    if model.encoder.body.causal:
        examples = causal_examples(sentences, model)
    else:
        examples = masked_examples(sentences, model, 0.25, np.random.default_rng(0))
    batch = examples.batch(np.arange(12))
    assert batch.mask is not None
    return batch


def plain_loss(model, batch):
    """The library's own attention, one unpadded sentence at a time, and logits everywhere."""
    replaced = {m: vars(m).pop("forward") for m in model.modules() if "forward" in vars(m)}
    logits = [
        model.logits(model.hidden(ids[real][None])[0])
        for ids, real in zip(batch["ids"], batch.mask, strict=True)
    ]
    for module, forward in replaced.items():
        module.forward = forward
    return functional.cross_entropy(
        torch.cat(logits), batch["targets"][batch.mask], ignore_index=IGNORE
    )


def gradient(loss, model):
    parts = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_loss_and_gradients_equal_the_plain_ones(shape, make_model, sentences):
    model = make_model(heads=2, **shape)
    with torch.no_grad():
        # Larger than at the start of training, or attention would be uniform whatever the keys.
        for weight in model.encoder.body.parameters():
            weight.add_(0.2 * torch.randn_like(weight))
    batch = padded_batch(model, sentences)
    fast, plain = lm_loss(model, batch.to(CPU)), plain_loss(model, batch)
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(gradient(fast, model), gradient(plain, model), atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_bf16_stays_close_to_fp32(shape, make_model, sentences):
    model = make_model(**shape)
    batch = padded_batch(model, sentences)
    with torch.autocast("cpu", torch.bfloat16):
        fast = lm_loss(model, batch.to(CPU))
    plain = plain_loss(model, batch)
    assert fast.item() == pytest.approx(plain.item(), rel=0.01)
    assert functional.cosine_similarity(gradient(fast, model), gradient(plain, model), dim=0) > 0.99


def output_layer(rows, vocabulary, scale=1.0):
    torch.manual_seed(0)
    weights = [torch.randn(rows, 8) * scale, torch.randn(vocabulary, 8), torch.randn(vocabulary)]
    return [weight.requires_grad_() for weight in weights], torch.randint(vocabulary, (rows,))


@pytest.mark.parametrize("scale", [1, 100], ids=["usual", "probabilities round to zero"])
def test_chunked_cross_entropy(scale, monkeypatch):
    monkeypatch.setattr(softmax, "CPU_CHUNK", 1)
    weights, targets = output_layer(700, 50, scale)
    ours = softmax.summed_cross_entropy(*weights, targets) / 700
    plain = functional.cross_entropy(functional.linear(*weights), targets)
    capped = functional.cross_entropy(functional.linear(*weights), targets, reduction="none")
    torch.testing.assert_close(ours, capped.clamp(max=-np.log(np.finfo("f").tiny)).mean())
    torch.testing.assert_close(
        torch.autograd.grad(ours, weights), torch.autograd.grad(plain, weights)
    )


def test_sampled_softmax_estimates_the_full_one():
    weights, targets = output_layer(50, 1000, 0.3)
    plain = functional.cross_entropy(functional.linear(*weights), targets, reduction="sum")
    torch.testing.assert_close(softmax.sampled_cross_entropy(*weights, targets, 1000), plain)
    mean = sum(softmax.sampled_cross_entropy(*weights, targets, 200) for _ in range(100)) / 100
    assert mean.item() == pytest.approx(plain.item(), rel=0.005)
    for ours, theirs in zip(*(torch.autograd.grad(x, weights) for x in (mean, plain)), strict=True):
        assert functional.cosine_similarity(ours.flatten(), theirs.flatten(), dim=0) > 0.99


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_muon_follows_torch(dtype):
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in [(8, 24), (24, 8), (8, 8)]]
    ours, theirs = ([weight.clone() for weight in start] for _ in range(2))
    optimisers = [
        Muon(ours, 0.1, dtype),
        torch.optim.Muon(theirs, 0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    ]
    optimisers[0].param_groups[0]["lr"] = 0.01
    for _ in range(4):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    for first, a, b in zip(start, ours, theirs, strict=True):
        assert (a - b).norm() < 0.05 * (b - first).norm()


def test_rounding_the_count_only_drops_the_last_few_targets(make_model, sentences):
    model = make_model(objective="masked")
    examples = masked_examples(sentences, model, 0.25, np.random.default_rng(0))
    everything = np.arange(len(examples.lengths))
    whole = examples.batch(everything).to(CPU)
    rounded = with_round_count(examples.batch(everything)).to(CPU)
    assert whole.count > rounded.count == whole.count // 16 * 16 == len(rounded["wanted"])
    assert rounded["wanted"].equal(whole["wanted"][: rounded.count])
    assert rounded["ids"].equal(whole["ids"])


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    ones = torch.ones(499, 401, requires_grad=True)
    dropped = dropout(ones, rate, training=True)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    zero = (dropped == 0).flatten()
    assert zero.float().mean().item() == pytest.approx(rate, abs=0.004)
    assert (zero[1:] & zero[:-1]).float().mean().item() == pytest.approx(rate**2, abs=0.004)
    assert torch.autograd.grad(dropped.sum(), ones)[0].equal(dropped)
    assert dropout(ones, rate, training=False).equal(ones)
