"""Measure how often a model prefers the grammatical sentence of a pair."""

from collections import Counter, defaultdict
from statistics import fmean
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.config.probes import MinimalPairJob
from lexgraft.errors import UserError
from lexgraft.models.model import Model
from lexgraft.probing.examples import read_records
from lexgraft.probing.minimal_pairs import differing_token, log_likelihoods
from lexgraft.probing.subject import load_subject
from lexgraft.spec.names import task_role
from lexgraft.spec.work import Work
from lexgraft.training.device import Device

Pair = dict[str, Any]


def run(work: Work) -> None:
    settings = work.settings(MinimalPairJob)
    model, device, record = load_subject(work, settings)
    if not model.encoder.models_language:
        raise UserError(
            "Minimal pairs need a language-modelling head, which this checkpoint lacks."
        )
    dropped: Counter[str] = Counter()
    scored = []
    for name in settings.tasks:
        for split, pairs in read_records(work.inputs[task_role(name)]).items():
            if split == "train":
                continue
            pairs = score_pairs(model, device, pairs, settings.scoring, dropped)
            if not pairs:
                raise UserError(f"tasks.{name}: no {split} pair is left after {dict(dropped)}")
            by_kind = accuracy_by_kind(pairs)
            record("accuracy", fmean(by_kind.values()), task=name, split=split, n=len(pairs))
            work.facts.setdefault("accuracy_by_kind", {}).setdefault(name, {})[split] = by_kind
            scored += [{"task": name, "split": split, **pair} for pair in pairs]
    pq.write_table(pa.Table.from_pylist(scored), work.output / "pairs.parquet")
    work.facts.update({"dropped": dict(dropped), "precision": "fp32"})


def score_pairs(
    model: Model, device: Device, pairs: list[Pair], scoring: str, dropped: Counter[str]
) -> list[Pair]:
    encode = model.vocabulary.tokenizer.encode
    kept, sentences, places = [], [], []
    for pair in pairs:
        good, bad = (encode(pair[side], add_special_tokens=False).ids for side in ("good", "bad"))
        place = differing_token(good, bad) if scoring == "token" else None
        if not (good and bad) or max(len(good), len(bad)) + 2 > model.max_length:
            dropped["pairs that are empty or too long for the model"] += 1
        elif scoring == "token" and place is None:
            dropped["pairs that do not differ in exactly one token"] += 1
        else:
            kept.append(pair)
            sentences += [good, bad]
            places += [place, place]
    if not kept:
        return []
    scores = log_likelihoods(model, device, sentences, places).view(-1, 2).tolist()
    return [
        # Rounding must not decide between sentences that the tokenizer cannot tell apart.
        pair | {"good_score": good, "bad_score": good if ids == other else bad}
        for pair, (good, bad), ids, other in zip(
            kept, scores, sentences[::2], sentences[1::2], strict=True
        )
    ]


def accuracy_by_kind(pairs: list[Pair]) -> dict[str, float]:
    """A tie counts as half right."""
    credits = defaultdict(list)
    for pair in pairs:
        good, bad = pair["good_score"], pair["bad_score"]
        credits[pair["kind"]].append(0.5 if good == bad else float(good > bad))
    return {kind: fmean(credits[kind]) for kind in sorted(credits)}
