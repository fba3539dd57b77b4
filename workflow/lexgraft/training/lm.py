"""Language modelling, causal or masked: the objective of stages pretrain and embed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexgraft.config.training import LanguageModelling, Training
from lexgraft.data.token_ids import read_counts
from lexgraft.models.model import Model
from lexgraft.spec.work import Work, read_facts
from lexgraft.training.batching import IGNORE, Batch, Examples, mixed, tempered, within
from lexgraft.training.compiled import compiling_pays
from lexgraft.training.cross_entropy import row_chunks, sampled_cross_entropy, summed_cross_entropy
from lexgraft.training.device import Device, derived_seed
from lexgraft.training.lm_data import read_split, scoring_examples, training_batches
from lexgraft.training.loop import Hook, ran_out_of_patience, train
from lexgraft.training.optimiser import Optimiser, Progress
from lexgraft.training.preconditioning import (
    MOST_COUNTED_TOKENS,
    Preconditioner,
    text_of,
    trained_tables,
)

# Curves are drawn from a fixed sample of dev, so that they cost a few percent of the training.
SMALLEST_CURVE_SAMPLE = 4000
CURVE_SHARE = 0.05
CONVERGED_NATS = 0.01
# With a sixteenth of the vocabulary, dev loss is 0.04 higher than with the whole.
TYPES_PER_NEGATIVE = 5
# Sampling repays its own cost from this vocabulary size, and this share of a step's arithmetic.
FEWEST_SAMPLED_TYPES, LEAST_SAMPLED_SHARE = 3000, 0.1


@dataclass(frozen=True)
class LanguageCorpus:
    """A corpus of token ids, and the model that reads it."""

    model: Model
    corpus: Path
    language: str | None = None
    """Named only where a job has several."""

    @property
    def keys(self) -> dict[str, str]:
        return {"language": self.language} if self.language else {}

    def sizes(self, split: str) -> dict[str, int]:
        return dict(read_facts(self.corpus)["splits"][split])

    def target_counts(self) -> np.ndarray:
        counts = read_counts(self.corpus)
        if self.model.encoder.body.causal:
            counts[self.model.vocabulary.special_ids["sep"]] += self.sizes("train")["sentences"]
        return counts

    def tokens_in_a_pass(self) -> int:
        sizes = self.sizes("train")
        return sizes["tokens"] + sizes["sentences"] * (1 if self.model.encoder.body.causal else 2)


def lm_loss(model: Model, batch: Batch, negatives: int | None = None) -> Tensor:
    positions, classify = batch["positions"], model.encoder.next_sentence
    wanted, count = batch["wanted"], batch.count
    loss: Tensor | int = 0
    if model.encoder.body.two_way:
        (states, wanted), count = both_directions(model, batch), 2 * count
    elif batch.slots == batch["ids"].numel():
        states, wanted = model.hidden(*batch.inputs).flatten(0, 1), batch["targets"].flatten()
    elif classify is None:
        states = model.hidden_at(positions, *batch.inputs)
    else:
        hidden = model.hidden(*batch.inputs)
        states = hidden.flatten(0, 1)[positions]
        loss = functional.cross_entropy(classify(hidden[:, 0]), batch["follows"], reduction="sum")
    output = model.encoder.before_output(states), model.output_table(), model.lexicon.bias
    cap = model.encoder.body.cap
    if negatives:
        total = sampled_cross_entropy(*output, wanted, negatives, cap)
    else:
        total = summed_cross_entropy(*output, wanted, cap)
    return total / count + loss / batch.size


def chosen_negatives(model: Model, settings: LanguageModelling, device: Device) -> int:
    """A GPU keeps the full softmax, with which it can replay a compiled step."""
    if settings.negatives is not None:
        return settings.negatives
    body, table = model.encoder.body, model.output_table()
    output = table.numel() * (1 if body.causal else settings.mask_rate)
    share = output / (output + sum(weight.numel() for weight in body.parameters()))
    pays = len(table) >= FEWEST_SAMPLED_TYPES and share >= LEAST_SAMPLED_SHARE
    return len(table) // TYPES_PER_NEGATIVE if pays and device.place.type == "cpu" else 0


@dataclass(frozen=True)
class Tally:
    nats: float
    correct: int
    targets: int

    @property
    def loss(self) -> float:
        return self.nats / self.targets if self.targets else math.nan


@torch.no_grad()
def tally(model: Model, examples: Examples, device: Device) -> Tally:
    table, bias = model.output_table(), model.lexicon.bias
    nats, correct = torch.zeros(2, dtype=torch.float64, device=device.place)
    targets = 0
    for batch in examples.batches(device.scoring_tokens):
        batch = batch.to(device.place)
        states = model.encoder.before_output(model.hidden_at(batch["positions"], *batch.inputs))
        targets += len(states)
        for rows in row_chunks(states, table):
            scores = functional.linear(states[rows], table, bias).float()
            scores = model.encoder.body.capped(scores).log_softmax(-1)
            wanted = scores.gather(1, batch["wanted"][rows, None])[:, 0]
            nats -= wanted.sum()
            if not model.encoder.body.causal:
                correct += (wanted == scores.amax(-1)).sum()
    return Tally(float(nats), int(correct), targets)


def train_language_model(
    work: Work,
    device: Device,
    sources: list[LanguageCorpus],
    settings: LanguageModelling,
    rate: float,
    *,
    temperature: float = 1,
    after_step: Hook | None = None,
) -> None:
    """Train, then record final scores in fp32 whatever the precision of training."""
    seed = derived_seed(work.seed, "batches")
    sizes = [source.tokens_in_a_pass() for source in sources]
    shares = tempered(sizes, temperature)

    def batches() -> Iterator[Batch]:
        streams = (
            training_batches(s.corpus, s.model, settings.batch_tokens, settings.mask_rate, seed + i)
            for i, s in enumerate(sources)
        )
        return mixed(streams, shares, derived_seed(work.seed, "languages"))

    hooks: list[Hook] = []
    if settings.precondition and settings.tokens:
        for model in filter(trained_tables, dict.fromkeys(source.model for source in sources)):
            # Only what training reads is counted, so that `tokens` stays the amount of text seen.
            read = within(batches(), min(settings.tokens, MOST_COUNTED_TOKENS))
            text = text_of((batch for batch in read if sources[batch.source].model is model), model)
            hooks.append(Preconditioner(model, text, seed))

    def run_hooks(progress: Progress, optimiser: Optimiser) -> None:
        for hook in filter(None, [*hooks, after_step]):
            hook(progress, optimiser)

    sample = int(CURVE_SHARE * settings.tokens / settings.evaluations / len(sources))
    sample = max(sample, SMALLEST_CURVE_SAMPLE)
    curves = [
        scoring_examples(read_split(s.corpus, "dev").sample(sample), s.model) for s in sources
    ]

    def evaluate(step: int) -> float:
        losses = []
        for source, examples in zip(sources, curves, strict=True):
            if (scored := tally(source.model, examples, device)).targets:
                work.record("loss", scored.loss, split="dev", step=step, **source.keys)
                losses.append(scored.loss)
        return -fmean(losses or [0])

    module = nn.ModuleList(source.model for source in sources)
    negatives = work.facts["negatives"] = chosen_negatives(sources[0].model, settings, device)
    progress = train(
        work,
        device,
        module,
        batches(),
        lambda batch: lm_loss(sources[batch.source].model, batch, negatives),
        settings,
        tokens=settings.tokens,
        rate=rate,
        evaluate=evaluate,
        after_step=run_hooks,
        # A sampled softmax has other shapes in every batch.
        compiles=compiling_pays(settings.tokens / len(sources)) and not negatives,
    )
    work.record("parameters", sum(weight.numel() for weight in module.parameters()), split="train")
    if progress.step:
        work.record("converged", has_converged(progress, settings), split="dev")
    for source, share, size in zip(sources, shares, sizes, strict=True):
        work.record("passes", progress.tokens * share / size, split="train", **source.keys)
        for split in ("dev", "test"):
            _record_scores(work, device, source, split)


def has_converged(progress: Progress, settings: Training) -> bool:
    """Whether patience ran out, or the budget's last quarter moved perplexity by under 1%."""
    earlier = progress.scores[: len(progress.scores) * 3 // 4]
    flat = bool(earlier) and abs(progress.scores[-1] - max(earlier)) < CONVERGED_NATS
    return flat or ran_out_of_patience(progress, settings)


def _record_scores(work: Work, device: Device, source: LanguageCorpus, split: str) -> None:
    model, sizes = source.model, source.sizes(split)
    scored = tally(model, scoring_examples(read_split(source.corpus, split), model), device)
    if not scored.targets:
        return
    keys: dict[str, Any] = {"split": split, **source.keys}
    work.record("unknown_rate", sizes["unknown"] / sizes["tokens"], n=sizes["tokens"], **keys)
    keys["n"] = scored.targets
    work.record("loss", scored.loss, **keys)
    if model.encoder.body.causal:
        work.record("perplexity", math.exp(min(scored.loss, 700)), **keys)
        work.record("bits_per_byte", scored.nats / math.log(2) / sizes["bytes"], **keys)
    else:
        work.record("masked_loss", scored.loss, **keys)
        work.record("masked_accuracy", scored.correct / scored.targets, **keys)


def both_directions(model: Model, batch: Batch) -> tuple[Tensor, Tensor]:
    """The states that predict each next and each previous token, and those tokens."""
    ids, targets, positions = batch["ids"], batch["targets"], batch["positions"]
    # The last target is no input of a causal model, and the first input of the backward one.
    whole = torch.cat([ids[:, :1], targets.clamp(min=0)], dim=1)
    mask = functional.pad(targets != IGNORE, (1, 0), value=True)
    ahead, back = model.hidden(whole, mask).chunk(2, dim=2)
    states = [
        part.flatten(0, 1).index_select(0, positions) for part in (ahead[:, :-1], back[:, 1:])
    ]
    return torch.cat(states), torch.cat([batch["wanted"], ids.flatten()[positions]])
