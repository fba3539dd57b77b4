"""Stages pretrain and embed, from a config to their artifacts."""

import math

import pytest
import torch

from lexgraft.models.checkpoint import load_model
from lexgraft.spec.tokenizers import SPECIAL_IDS
from lexgraft.store.manifest import read_manifest
from running import run_study

SMALL = {"layers": 1, "width": 32, "tokens": 12_000, "batch_tokens": 256}
SISTER = {"generator": "grammar", "vocab_size": 200, "sentences": 1500}
EMBED = {"encoders": ["plain"], "language": "beta", "tokens": 8000, "batch_tokens": 256}
JOINT = {**SMALL, "language": ["alpha", "beta"], "objective": "masked", "tokens": 4000}
TASK_SIZES = {"train": 200, "dev": 30, "test": 50}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    config = {
        "study": "stages",
        "seeds": [0],
        "languages": {"alpha": {**SISTER, "seed": 1}, "beta": {**SISTER, "seed": 2}},
        "encoders": {
            "plain": {**SMALL, "language": "alpha", "keep": [3000, 12_000]},
            "forgetful": {**SMALL, "language": "alpha", "keep": [3000], "forget_every": 8},
            "random": {**SMALL, "tokens": 0},
            "lstm": {**SMALL, "language": "alpha", "architecture": "lstm"},
            "shared": {**JOINT, "next_sentence": True, "tokenizer": {"type": "word"}},
            "disjoint": {**JOINT, "vocabulary": "disjoint"},
        },
        "embeddings": {
            "frozen": {**EMBED, "encoders": ["plain", "random", "lstm"], "init": "random"},
            "untrained": {**EMBED, "init": "random", "tokens": 0},
            "continued": {**EMBED, "init": "random", "freeze": "nothing"},
            "partly": {**EMBED, "init": "random", "freeze": "attention", "tokens": 1000},
            "same": {**EMBED, "language": "alpha", "init": "keep", "tokens": 0},
        },
        "tasks": {"pos": {"type": "tagging", "data": {"alpha": {"generated": TASK_SIZES}}}},
        "probes": {
            "context": {"type": "context", "models": "lstm", "tokens": 30_000},
            "layers": {"models": "lstm", "tasks": "pos", "min_steps": 40},
        },
    }
    return run_study(config, tmp_path_factory.mktemp("stages"))


def score(study, metric, **labels):
    rows = study.metrics
    rows = rows[(rows.metric == metric) & (rows.split == "test") & rows.step.isna()]
    for column, value in labels.items():
        rows = rows[rows[column].eq(value).fillna(False)]
    assert len(rows) == 1
    return rows.iloc[0]


def model(study, stage, **labels):
    return load_model({"encoder": study.artifact(stage, **labels)})


def test_a_lexicon_learns_and_a_pretrained_encoder_helps_it(study):
    learned = score(study, "perplexity", encoder="plain", embeddings="frozen").value
    assert learned < 0.8 * score(study, "perplexity", embeddings="untrained").value
    assert learned < score(study, "perplexity", encoder="random", embeddings="frozen").value


def test_a_lexicon_learns_to_predict_the_end_and_leaves_heads_the_row_that_they_read(study):
    encoder = study.artifact("pretrain", encoder="plain")
    lexicon = study.artifact("embed", encoder="plain", embeddings="frozen")
    start = study.artifact("embed", embeddings="untrained")
    own, graft, untrained = (
        load_model({"encoder": encoder, "lexicon": folder}) for folder in (encoder, lexicon, start)
    )
    end = SPECIAL_IDS["sep"]
    assert torch.equal(graft.table()[end], own.table()[end])
    assert not torch.equal(graft.output_table()[end], untrained.output_table()[end])


def test_a_frozen_lstm_takes_a_lexicon_and_probes(study):
    learned = score(study, "perplexity", encoder="lstm", embeddings="frozen").value
    assert learned < 0.8 * score(study, "perplexity", embeddings="untrained").value
    assert score(study, "accuracy", probe="layers", condition="model", layer=1).value > 0.6
    # A small LSTM's memory fades, so offsets that were shifted or mirrored would break this order.
    at = [score(study, "accuracy", probe="context", offset=o).value for o in (0, -1, -2, -9)]
    assert at[0] > at[1] > at[2] > at[3]
    assert at[1] > 0.05 > at[3]


def test_bits_per_byte_and_perplexity_describe_one_likelihood(study):
    corpus = study.artifact("corpus", language="alpha", script="generate")
    sizes = read_manifest(corpus)["facts"]["splits"]["test"]
    perplexity, bits = (
        score(study, metric, stage="pretrain", encoder="plain")
        for metric in ("perplexity", "bits_per_byte")
    )
    assert perplexity.n == sizes["tokens"] + sizes["sentences"]
    assert bits.value * sizes["bytes"] == pytest.approx(perplexity.n * math.log2(perplexity.value))


def test_keeping_the_lexicon_reproduces_the_encoders_score(study):
    kept = score(study, "loss", embeddings="same").value
    assert kept == score(study, "loss", stage="pretrain", encoder="plain").value


def test_only_parts_that_are_not_frozen_move(study):
    before = model(study, "pretrain", encoder="plain").encoder.body.state_dict()
    for entry, frozen in {"continued": None, "partly": ".attention."}.items():
        after = model(study, "embed", embeddings=entry).encoder.body.state_dict()
        for name, weight in before.items():
            assert torch.equal(after[name], weight) == bool(frozen and frozen in name), name


def test_kept_checkpoints(study):
    folder = study.artifact("pretrain", encoder="plain")
    early, last = (load_model({"encoder": folder / "checkpoints" / n}) for n in ("3000", "12000"))
    assert torch.equal(last.table(), load_model({"encoder": folder}).table())
    assert not torch.equal(early.table(), last.table())


def test_forgetting_leaves_nothing_of_the_early_rows(study):
    def kept(encoder):
        folder = study.artifact("pretrain", encoder=encoder)
        early, last = (load_model({"encoder": f}) for f in (folder / "checkpoints/3000", folder))
        return torch.cosine_similarity(early.lexicon.rows.flatten(), last.lexicon.rows.flatten(), 0)

    assert kept("forgetful") < 0.2 < 0.6 < kept("plain")


@pytest.mark.parametrize("encoder", ["shared", "disjoint"])
def test_joint_pretraining_scores_each_language_and_never_by_perplexity(encoder, study):
    for language in ("alpha", "beta"):
        assert score(study, "masked_loss", encoder=encoder, language=language).value < math.log(400)
    assert "perplexity" not in set(study.metrics[study.metrics.encoder == encoder].metric)


def test_a_disjoint_lexicon_reads_its_own_language(study):
    inputs = {
        "encoder": study.artifact("pretrain", encoder="disjoint"),
        "lexicon": study.artifact("embed", embeddings="joint-beta"),
    }
    beta = model(study, "embed", embeddings="continued").vocabulary.tokenizer.get_vocab()
    assert load_model(inputs).vocabulary.tokenizer.get_vocab() == beta
