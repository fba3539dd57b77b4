"""Probe static vectors: what a word tells without its context."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from lexgraft.config.files import DataFile
from lexgraft.config.probes import StaticJob
from lexgraft.data.readers.lines import read_lines
from lexgraft.data.samples import sample_ids
from lexgraft.data.static_vectors import static_vectors
from lexgraft.errors import UserError
from lexgraft.models.vocabulary import Vocabulary
from lexgraft.models.words import word_pieces
from lexgraft.probing.examples import read_tasks
from lexgraft.probing.features import standardise
from lexgraft.probing.fitting import Fitter
from lexgraft.probing.layers import probe_code_length, probe_one
from lexgraft.probing.scoring import ScoreRecorder
from lexgraft.spec.work import Work
from lexgraft.training.device import derived_seed, prepare_device


def run(work: Work) -> None:
    settings = work.settings(StaticJob)
    tasks, sentences = read_tasks(work, settings)
    words, seed = sentences.words, derived_seed(work.seed, "probes")
    if settings.vectors:
        vectors = read_vectors(settings.vectors, {*words, *map(str.lower, words)})
    else:
        vectors = trained_vectors(work.inputs["ids"], words, seed)
    features, unknown = lookup_features(words, vectors)
    if unknown:
        work.facts["warnings"] = [f"{unknown:,} of {len(words):,} words have no static vector."]
    features = standardise(features, sentences.training_rows()).to(torch.bfloat16)
    device = prepare_device()
    work.facts.update(device.facts)
    fitter = Fitter(features, sentences.bounds(), settings, seed, device)
    for name, task in tasks.items():
        record = partial(work.record, task=name, condition="static")
        probe_one(fitter, task, record)
        if settings.code_length:
            probe_code_length(fitter, ScoreRecorder(record, task))


def trained_vectors(corpus: Path, words: list[str], seed: int) -> dict[str, np.ndarray]:
    """Each word is the mean of its subwords, under the language's own tokenizer."""
    vocabulary = Vocabulary.of_corpus(corpus)
    trained = static_vectors(sample_ids(corpus), vocabulary.size, np.random.default_rng(seed))
    rows = {token: row for row, token in enumerate(trained.tokens.tolist())}
    vectors = {
        word: trained.vectors[known].mean(0)
        for word, pieces in word_pieces(vocabulary, words).items()
        if (known := [rows[piece] for piece in pieces if piece in rows])
    }
    if not vectors:
        raise UserError("The language's text is too short to train static vectors for this task.")
    return vectors


def read_vectors(file: DataFile, wanted: Collection[str]) -> dict[str, np.ndarray]:
    """The wanted words' vectors in a GloVe file, or a word2vec text file with its header."""
    vectors: dict[str, np.ndarray] = {}
    width = 0
    for number, line in read_lines(file):
        if not line.strip():
            continue
        if not width:
            first = line.split()
            is_header = len(first) == 2 and all(map(str.isdecimal, first))
            width = int(first[1]) if is_header else len(first) - 1
            if is_header:
                continue
        # A word may hold spaces, as ". . ." does in GloVe, so the line is split from its end.
        word, *numbers = line.rsplit(None, width)
        if word in wanted and word not in vectors:
            vectors[word] = _vector(numbers, width, f"{file.path}:{number}")
    if not vectors:
        raise UserError(f"{file.path}: no line is a word of the task, followed by its vector")
    return vectors


def _vector(numbers: list[str], width: int, place: str) -> np.ndarray:
    try:
        vector = np.array(numbers, np.float32)
    except ValueError:
        vector = np.array([np.nan], np.float32)
    if not width or len(vector) != width or not np.isfinite(vector).all():
        raise UserError(f"{place}: expected a word and {width or 'some'} numbers")
    return vector


def lookup_features(words: Sequence[str], vectors: Mapping[str, np.ndarray]) -> tuple[Tensor, int]:
    """[1, words, width], and how many words have no vector even in lower case. They get zeros."""
    rows = {word: row for row, word in enumerate(vectors, 1)}
    table = torch.from_numpy(np.stack(list(vectors.values()))).float()
    table = torch.cat([torch.zeros_like(table[:1]), table])
    found = torch.tensor([rows.get(word) or rows.get(word.lower(), 0) for word in words])
    return table[found][None], int((found == 0).sum())
