"""Language modelling with the Trainer, on our token ids and a model of our shape."""

import time
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    DataCollatorForLanguageModeling,
    PreTrainedTokenizerFast,
)

from benchmarks.trainers import Example, Peer, count_tokens, seconds_to_train
from lexgraft.config.encoders import PretrainSettings
from lexgraft.data.token_ids import read_counts
from lexgraft.models.building import describe_body, new_encoder
from lexgraft.models.checkpoint import load_model
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.transformer import attention_kernel, sentences_apart
from lexgraft.models.vocabulary import Vocabulary
from lexgraft.spec.tokenizers import SPECIAL_IDS
from lexgraft.training.batching import Batch, within
from lexgraft.training.lm_data import read_split, scoring_examples, training_batches


def speed(
    peer: Peer, settings: PretrainSettings, corpus: Path, frozen: bool
) -> tuple[float, float]:
    """Tokens a second, and the seconds of compiling before that, which bf16 does for each shape."""
    tokenizer = Vocabulary.of_corpus(corpus).tokenizer
    specials = {f"{role}_token": tokenizer.id_to_token(i) for role, i in SPECIAL_IDS.items()}
    collate = DataCollatorForLanguageModeling(
        PreTrainedTokenizerFast(tokenizer_object=tokenizer, **specials),
        settings.objective == "masked",
        mlm_probability=settings.mask_rate,
    )
    pool = _sentences(corpus)
    size = round(settings.batch_tokens * len(pool) / _read_tokens(pool, settings))
    steps = round(settings.tokens / settings.batch_tokens)
    examples = peer.arranged(pool, size, steps)
    model = _model(settings, corpus, frozen)
    trainer = peer.trainer(model, collate, size, steps, settings)
    seconds = [seconds_to_train(trainer, examples) for _ in range(1 + (peer.bf16 or peer.compiled))]
    return _read_tokens(examples, settings) / min(seconds), seconds[0] - min(seconds)


def seconds_and_dev_loss(
    peer: Peer, settings: PretrainSettings, corpus: Path, start: dict[str, Path] | None = None
) -> tuple[float, float]:
    """The peer gets our own batches, ready-made. With a `start`, its body is that one, frozen."""
    model = _model(settings, corpus, frozen=start is not None)
    if start:
        _copy_weights(load_model(start), model)
    encoder = new_encoder(settings)
    reader = Model(encoder, Lexicon(Vocabulary.of_corpus(corpus), encoder))
    stream = training_batches(corpus, reader, settings.batch_tokens, settings.mask_rate, 0)
    batches = [*within(stream, settings.tokens)]

    def collate(one: list[Batch]) -> dict[str, Tensor]:
        return _inputs(one[0], encoder.body.causal)

    trainer = peer.trainer(model, collate, 1, len(batches), settings)
    return seconds_to_train(trainer, batches, time.process_time), _dev_loss(model, reader, corpus)


def _inputs(batch: Batch, causal: bool) -> dict[str, Tensor]:
    ids, mask, _, positions = batch.inputs
    given = {"input_ids": ids, "labels": batch["targets"], "attention_mask": mask}
    if causal:
        given["shift_labels"] = batch["targets"]
    if positions is not None:
        given["position_ids"] = positions
        given["attention_mask"] = sentences_apart(positions, causal, torch.float32)
    return {name: values for name, values in given.items() if values is not None}


def _read_tokens(examples: list[Example], settings: PretrainSettings) -> int:
    """Our causal examples do not read their last token, so it is not counted for the peer."""
    return count_tokens(examples) - len(examples) * (settings.objective == "causal")


def _model(settings: PretrainSettings, corpus: Path, frozen: bool) -> Any:
    """Our body with a tied table."""
    torch.manual_seed(0)
    body, size = describe_body(settings), Vocabulary.of_corpus(corpus).size
    tied = {"vocab_size": size, "tie_word_embeddings": True, "use_cache": False}
    if body["model_type"] == "modernbert":
        tied["sparse_prediction"] = True
    config = AutoConfig.for_model(body["model_type"], **body["config"] | tied)
    kind = AutoModelForCausalLM if body["causal"] else AutoModelForMaskedLM
    model = kind.from_config(config, **attention_kernel())
    if body["model_type"] == "bert":
        _predict_masked_places_only(model)
    model.requires_grad_(not frozen).get_input_embeddings().requires_grad_(True)
    _start_from_frequencies(model, corpus)
    return model


@torch.no_grad()
def _copy_weights(ours: Model, theirs: Any) -> None:
    weights = ours.encoder.body.network.state_dict()
    weights = {f"{theirs.base_model_prefix}.{name}": value for name, value in weights.items()}
    if ours.encoder.transform:
        weights |= ours.encoder.transform.model.state_dict()
    theirs.load_state_dict(theirs.state_dict() | weights)
    theirs.get_input_embeddings().weight.copy_(ours.table())


def _predict_masked_places_only(model: Any) -> None:
    """As ModernBERT's `sparse_prediction` does."""
    masked = []

    def choose_labels(_model: Any, arguments: Any, named: dict[str, Any]) -> Any:
        masked[:] = [named["labels"] != -100]
        return arguments, named | {"labels": named["labels"][masked[0]]}

    model.register_forward_pre_hook(choose_labels, with_kwargs=True)
    model.cls.register_forward_pre_hook(lambda _head, states: states[0][masked[0]])


@torch.no_grad()
def _start_from_frequencies(model: Any, corpus: Path) -> None:
    counts, output = torch.from_numpy(read_counts(corpus)) + 1.0, model.get_output_embeddings()
    counts[SPECIAL_IDS["sep"]] += pq.read_metadata(corpus / "train.parquet").num_rows
    if output.bias is None:
        output.bias = torch.nn.Parameter(torch.zeros(output.out_features))
    output.bias.copy_((counts / counts.mean()).log()).requires_grad_(True)


def _sentences(corpus: Path) -> list[Example]:
    rows = pq.read_table(corpus / "train.parquet")["ids"].to_pylist()
    return [{"input_ids": [SPECIAL_IDS["cls"], *ids, SPECIAL_IDS["sep"]]} for ids in rows]


@torch.no_grad()
def _dev_loss(model: Any, reader: Model, corpus: Path) -> float:
    """On our own dev examples, so that the same tokens are masked."""
    nats = targets = 0.0
    for batch in scoring_examples(read_split(corpus, "dev"), reader).batches(2048):
        batch = batch.to(model.device)
        logits = model.eval()(batch["ids"], attention_mask=batch.mask).logits.flatten(0, 1)
        wanted = batch["wanted"]
        nats += float(cross_entropy(logits[batch["positions"]].float(), wanted, reduction="sum"))
        targets += len(wanted)
    return nats / targets
