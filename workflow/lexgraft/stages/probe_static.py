"""Probe static vectors: what a word tells without its context."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

from lexgraft.config.probes import StaticJob
from lexgraft.errors import UserError
from lexgraft.initialisers.samples import sample_ids
from lexgraft.initialisers.static_vectors import static_vectors
from lexgraft.models.vocabulary import Vocabulary
from lexgraft.models.words import word_pieces
from lexgraft.probing.examples import read_tasks
from lexgraft.probing.features import standardise
from lexgraft.probing.fitting import Fitter
from lexgraft.probing.layers import probe_code_length, probe_one
from lexgraft.probing.scoring import ScoreRecorder
from lexgraft.probing.vectors import lookup_features, read_vectors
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
