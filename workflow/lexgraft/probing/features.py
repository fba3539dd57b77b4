"""The model that a probe looks into, and its vector for each word at each layer."""

import json
import logging
import math
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from lexgraft.config.probes import OnModel
from lexgraft.models.checkpoint import load_model
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.vocabulary import Vocabulary
from lexgraft.models.words import word_windows
from lexgraft.probing.examples import Sentences
from lexgraft.spec.work import Work
from lexgraft.training.batching import Examples
from lexgraft.training.device import Device, prepare_device

log = logging.getLogger(__name__)

IN_MEMORY_BYTES = 2**30
SAMPLED_ROWS = 10_000


def allocate(shape: Sequence[int], dtype: torch.dtype, folder: Path) -> Tensor:
    """A large tensor is mapped from a file without a name, which is gone however the job ends."""
    size = math.prod(shape) * dtype.itemsize
    if size <= IN_MEMORY_BYTES:
        return torch.empty(tuple(shape), dtype=dtype)
    log.info("mapping %.1f GB of features from %s", size / 1e9, folder)
    with tempfile.TemporaryFile(dir=folder) as file:
        # A full disk is an error here, and would be a bus error later.
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)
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
        words: list[int] = []
        starts, ends = [], []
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


def word_features(
    model: Model,
    device: Device,
    sentences: Sentences,
    subword: str,
    folder: Path,
    dtype: torch.dtype = torch.float32,
    layers: list[int] | None = None,
    progress: Callable[[int], None] | None = None,
) -> Tensor:
    """[layers, rows, width] as the model gives them, of the chosen layers or all."""
    model = reading_all(model, sentences.words)
    model.encoder.body.prepare_for_inference(device.dtype)
    features, done = None, 0
    for rows, vectors in word_vectors(model, device, list(sentences.first_rows), subword):
        vectors = vectors[layers or slice(None)].to("cpu", dtype)
        if features is None:
            shape = (len(vectors), len(sentences.words), vectors.shape[2])
            features = allocate(shape, dtype, folder)
        features.index_copy_(1, rows, vectors)
        done += len(rows)
        if progress:
            progress(done)
    assert features is not None
    return features


def standardise(features: Tensor, training_rows: Tensor) -> Tensor:
    """Give each dimension mean 0 and deviation 1 on the training rows, in place.

    Layers differ in scale a hundredfold, and one learning rate has to suit them all. A linear
    probe can express the same functions before and after.
    """
    sample = training_rows[:: math.ceil(len(training_rows) / SAMPLED_ROWS)]
    for layer in features:
        centred = layer.index_select(0, sample).float()
        mean = centred.mean(0)
        deviation = centred.sub_(mean).square_().mean(0).sqrt()
        # A dimension that hardly varies in the sample must not blow up outside it.
        scale = 1 / (deviation + (0.01 * float(deviation.mean()) or 1))
        for part in layer.split(256):
            part.copy_(part.float().sub_(mean).mul_(scale))
    return features


def encode(
    model: Model,
    device: Device,
    sentences: Sentences,
    subword: str,
    folder: Path,
    progress: Callable[[int], None] | None = None,
) -> Tensor:
    """Standardised features by row, in bf16: half the memory, and every layer's range."""
    features = word_features(
        model, device, sentences, subword, folder, torch.bfloat16, progress=progress
    )
    return standardise(features, sentences.training_rows())


def near_device(features: Tensor, device: Device) -> Tensor:
    """On the GPU if there is ample room, which spares a copy for every batch."""
    fits = device.place.type == "cuda" and 3 * features.nbytes < torch.cuda.mem_get_info()[0]
    return features.to(device.place) if fits else features


def reading_all(model: Model, words: Iterable[str]) -> Model:
    """Lets a lexicon of character convolutions read words that its word tokenizer does not list."""
    characters, tokenizer = model.lexicon.characters, model.vocabulary.tokenizer
    if (
        characters is None
        or (described := json.loads(tokenizer.to_str()))["model"]["type"] != "WordLevel"
    ):
        return model
    table = described["model"]["vocab"]
    for word in dict.fromkeys(words):
        normalised = tokenizer.normalizer.normalize_str(word)
        for token, _ in tokenizer.pre_tokenizer.pre_tokenize_str(normalised):
            table.setdefault(token, len(table))
    vocabulary = Vocabulary(Tokenizer.from_str(json.dumps(described)), model.vocabulary.special_ids)
    owns_unknown = model.lexicon.owns_unknown
    lexicon = Lexicon(vocabulary, model.encoder, characters=True, owns_unknown=owns_unknown)
    assert lexicon.characters is not None
    lexicon.characters.load_state_dict(characters.state_dict())
    return Model(model.encoder, lexicon.to(model.lexicon.rows.device)).eval()


def load_subject(work: Work, settings: OnModel) -> tuple[Model, Device, Callable[..., None]]:
    """The frozen model on its device, and a `work.record` that marks a checkpoint's rows."""
    inputs = dict(work.inputs)
    if settings.checkpoint is not None:
        inputs["encoder"] = inputs["encoder"] / "checkpoints" / str(settings.checkpoint)
    device = prepare_device()
    work.facts.update(device.facts)
    model = load_model(inputs).requires_grad_(False).to(device.place)
    return model, device, partial(work.record, step=settings.checkpoint)
