"""The online code length of Voita and Titov (2020)."""

import math
from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor

from lexgraft.probing.examples import Task
from lexgraft.probing.fitting import Fitter

BLOCK_ENDS = (0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.0625, 0.125, 0.25, 0.5, 1)
# Ten probes look at dev many times each, so all of it would cost more than their training.
DEV_EXAMPLES = 2000


def online_code_length(fitter: Fitter, task: Task) -> Tensor:
    """For each layer, the bits that send the training labels block by block.

    The first block has a uniform code. Each later one is coded by a probe of those before it.
    """
    generator = torch.Generator().manual_seed(fitter.seed)
    train, dev = task.splits["train"], task.splits["dev"]
    train = train[train.shuffled_sentences(generator)]
    dev = dev[dev.targets < task.classes]
    dev = dev[dev.shuffled_sentences(generator)[:DEV_EXAMPLES]]
    ends = sorted({math.ceil(share * len(train)) for share in BLOCK_ENDS})
    bits = torch.full([len(fitter.features)], ends[0] * math.log2(task.classes), dtype=torch.double)
    for sent, end in pairwise(ends):
        known = replace(task, splits={"train": train[torch.arange(sent)]})
        probes = fitter.fit(known, lambda probes: -fitter.total_loss(probes, dev))
        bits += fitter.total_loss(probes, train[torch.arange(sent, end)]) / math.log(2)
    return bits
