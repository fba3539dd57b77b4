"""Reads one language as a cipher of another: which word stands for which, going by word order.

Vectors tell little about the commonest words, which go with everything. Their neighbours do tell:
a key is good if it turns the old language's bigrams into those of the new.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

ROUNDS = 8
TEMPERATURE = 0.15
# The share of the first key that is added back in each round.
ANCHOR = 0.01
# Plain expectation maximisation has 1, and takes more rounds to the same key.
STEP = 1.5
TINY = 1e-20


def decipher(similarity: Tensor, new: Tensor, old: Tensor) -> Tensor:
    """[new, old]: the share of the new text in which one group of words stands for another.

    `new` and `old` are bigram counts, whose last group is the break between examples. `similarity`
    compares the other groups, on the scale of a cosine.
    """
    new, old = (counts / counts[0].sum() for counts in (new, old))
    ours, theirs = new[0].sum(1, keepdim=True), old[0].sum(1)
    key = torch.block_diag((similarity / TEMPERATURE).exp(), torch.ones(1, 1)) * ours * theirs
    for _ in range(20):
        key = normalize(normalize(key, p=1, dim=0) * theirs, p=1) * ours
    first = key
    for _ in range(ROUNDS):
        # As in word alignment, what both directions agree on is more often right.
        gain = _gain(key, new, old) * _gain(key.T, old, new).T
        key = normalize(key * gain ** (STEP / 2), p=1, eps=TINY) * ours + ANCHOR * first
    return key


def _gain(key: Tensor, cipher: Tensor, plain: Tensor) -> Tensor:
    """The factor by which a step of expectation maximisation changes each entry of the key."""
    totals = key.sum(0).clamp(min=TINY)
    spells = key / totals
    after, before = spells @ plain, spells @ plain.mT
    surprise = cipher / (after @ spells.T).clamp(min=1e-12)
    return (surprise @ before + surprise.mT @ after).mean(0) / (2 * totals)
