"""Language modelling without any fast path."""

import copy

import numpy as np
import torch
from torch.nn import functional

from lexgraft.models.patches import COMPACT
from lexgraft.training.batching import IGNORE
from lexgraft.training.lm_data import causal_examples, masked_examples


def examples_of(sentences, model):
    if model.encoder.body.causal:
        return causal_examples(sentences, model)
    return masked_examples(sentences, model, 0.25, np.random.default_rng(0))


@torch.no_grad()
def shaken(model):
    """With larger weights than at the start of training, when attention ignores the keys."""
    for weight in model.encoder.body.parameters():
        weight.add_(0.2 * torch.randn_like(weight))
    return model


def plain_loss(model, examples):
    """The library's own attention, one unpadded sentence at a time, and logits everywhere."""
    model = copy.deepcopy(model, {id(weight): weight for weight in model.parameters()})
    for module in model.modules():
        vars(module).pop("forward", None)
    config = getattr(model.encoder.body.network, "config", None)
    if config and config._attn_implementation == COMPACT:
        config._attn_implementation = "eager"
    sentences = torch.tensor(examples.by_token["ids"]).long().split(examples.lengths.tolist())
    logits = torch.cat([model.logits(model.hidden(ids[None])[0]) for ids in sentences])
    targets = torch.tensor(examples.by_token["targets"]).long()
    return functional.cross_entropy(logits, targets, ignore_index=IGNORE)


def gradient(loss, model):
    parts = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
    return torch.cat([part.flatten() for part in parts]).cpu()
