"""Encodes sentences once, into a vector for each word at each layer."""

import logging
import math
import random
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from lexgraft.models.model import Model
from lexgraft.models.words import word_windows
from lexgraft.probing.examples import Sentences
from lexgraft.training.batching import Examples
from lexgraft.training.device import Device

log = logging.getLogger(__name__)

IN_MEMORY_BYTES = 2**30
SAMPLED_SENTENCES = 300


def allocate(shape: Sequence[int], dtype: torch.dtype, folder: Path) -> Tensor:
    """A large tensor is mapped from a file without a name, which is gone however the job ends."""
    size = math.prod(shape) * dtype.itemsize
    if size <= IN_MEMORY_BYTES:
        return torch.empty(tuple(shape), dtype=dtype)
    log.info("mapping %.1f GB of features from %s", size / 1e9, folder)
    with tempfile.TemporaryFile(dir=folder) as file:
        mapped = np.memmap(file, np.uint8, "w+", shape=size)
    return torch.from_numpy(mapped).view(dtype).view(*shape)


@torch.no_grad()
def word_vectors(
    model: Model, device: Device, sentences: Sequence[Sequence[str]], subword: str
) -> Iterator[tuple[Tensor, Tensor]]:
    """Batches of word numbers, counted through all sentences, and their [layers, words, width]."""
    offsets = np.cumsum([0, *map(len, sentences)])
    windows = word_windows(model.vocabulary, sentences, model.max_length)
    examples = Examples.from_lists({"ids": [window.ids for window in windows]})
    for batch in examples.batches(device.scoring_tokens):
        length = batch["ids"].shape[1]
        words, starts, ends = [], [], []
        for row, window in enumerate(windows[index] for index in batch.index):
            first = offsets[window.sentence] + window.first_word
            words += range(first, first + len(window.starts))
            starts += [row * length + start for start in window.starts]
            ends += [row * length + end for end in window.ends]
        with device.autocast():
            layers = model.all_hidden(*batch.to(device.place).inputs)
        spans = torch.tensor([starts, ends], device=device.place)
        yield torch.tensor(words), _pooled(layers, spans[0], spans[1], subword)


def _pooled(layers: list[Tensor], starts: Tensor, ends: Tensor, subword: str) -> Tensor:
    if subword != "mean":
        return states_at(layers, starts if subword == "first" else ends - 1)
    lengths = ends - starts
    word = torch.repeat_interleave(lengths)
    within = torch.arange(len(word), device=word.device) - (lengths.cumsum(0) - lengths)[word]
    pieces = states_at(layers, starts[word] + within)
    sums = pieces.new_zeros(len(layers), len(starts), pieces.shape[2]).index_add_(1, word, pieces)
    return sums / lengths[:, None]


def states_at(layers: list[Tensor], positions: Tensor) -> Tensor:
    """[layers, positions, width], for positions that count through the flattened batch."""
    return torch.stack([layer.flatten(0, 1).index_select(0, positions).float() for layer in layers])


def moments(sample: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and deviation that standardise each dimension of [layers, words, width].

    Layers differ in scale a hundredfold, and one learning rate has to suit them all. A linear
    probe can express the same functions before and after.
    """
    deviation, mean = torch.std_mean(sample, dim=1, keepdim=True, correction=0)
    # A dimension that hardly varies in the sample must not blow up outside it.
    return mean, deviation + 0.01 * deviation.mean(2, keepdim=True) + 1e-12


def encode(
    model: Model, device: Device, sentences: Sentences, subword: str, folder: Path
) -> Tensor:
    """Standardised features by row, in bf16: half the memory, and every layer's range."""
    training = sentences.training()
    sample = random.Random(0).sample(training, min(len(training), SAMPLED_SENTENCES))
    batches = word_vectors(model, device, sample, subword)
    mean, deviation = moments(torch.cat([vectors for _, vectors in batches], dim=1))
    features = allocate((len(mean), len(sentences.words), mean.shape[2]), torch.bfloat16, folder)
    for rows, vectors in word_vectors(model, device, list(sentences.first_rows), subword):
        features.index_copy_(1, rows, vectors.sub_(mean).div_(deviation).to("cpu", torch.bfloat16))
    return features


def raw_features(
    model: Model,
    device: Device,
    sentences: Sentences,
    subword: str,
    folder: Path,
    layers: list[int] | None = None,
) -> Tensor:
    """Features by row as the model gives them, of the chosen layers or all."""
    features = None
    for rows, vectors in word_vectors(model, device, list(sentences.first_rows), subword):
        vectors = vectors[layers or slice(None)].cpu()
        if features is None:
            shape = (len(vectors), len(sentences.words), vectors.shape[2])
            features = allocate(shape, torch.float32, folder)
        features.index_copy_(1, rows, vectors)
    assert features is not None
    return features


def near_device(features: Tensor, device: Device) -> Tensor:
    """On the GPU if there is ample room, which spares a copy for every batch."""
    fits = device.place.type == "cuda" and 3 * features.nbytes < torch.cuda.mem_get_info()[0]
    return features.to(device.place) if fits else features
