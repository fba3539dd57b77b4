"""Compute the features of each candidate source for each target."""

import math
from itertools import chain, islice, permutations
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.analysis.source_features import (
    Profile,
    count_directions,
    pair_features,
    read_distances,
)
from lexgraft.config.jobs import Role
from lexgraft.config.methods import FeaturesJob
from lexgraft.data.sentences import read_sentences
from lexgraft.data.token_ids import read_counts
from lexgraft.finetuning.translation import words_of
from lexgraft.spec.names import numbered
from lexgraft.spec.work import Work

MOST_WORDS = 50_000
ROLES: list[Role] = ["text", "ids", "trees", "labels"]


def run(work: Work) -> None:
    settings = work.settings(FeaturesJob)
    profiles = {name: _profile(work, index) for index, name in enumerate(settings.languages)}
    fewest = min(len(profile.words) for profile in profiles.values())
    for profile in profiles.values():
        del profile.words[fewest:]
    tables = {
        f"{name} distance": read_distances(file, settings.languages)
        for name, file in sorted(settings.distances.items())
    }
    rows: list[dict[str, Any]] = [
        {"source": source, "target": target}
        | pair_features(profiles[source], profiles[target])
        | {name: table.get((source, target), math.nan) for name, table in tables.items()}
        for source, target in permutations(profiles, 2)
        if profiles[source].examples
    ]
    work.facts["warnings"] = [
        f"The table for the {name} lacks {', '.join(pairs[:5])}{' and more' * bool(pairs[5:])}."
        for name in tables
        if (pairs := [f"{r['source']} to {r['target']}" for r in rows if math.isnan(r[name])])
    ]
    pq.write_table(pa.Table.from_pylist(rows), work.output / "features.parquet")


def _profile(work: Work, index: int) -> Profile:
    text, ids, trees, labels = (work.inputs.get(numbered(role, index)) for role in ROLES)
    assert text and ids
    sentences = (words for chunk in read_sentences(text, "train") for words in words_of(chunk))
    words = [word.lower() for word in islice(chain.from_iterable(sentences), MOST_WORDS)]
    tables = [
        pq.ParquetFile(path).read().to_pydict()
        for split in ("train", "dev")
        if trees and (path := trees / f"{split}.parquet").exists()
    ]
    return Profile(
        words,
        set(read_counts(ids).nonzero()[0].tolist()),
        count_directions(
            tree for t in tables for tree in zip(t["heads"], t["relations"], strict=True)
        ),
        pq.read_metadata(labels / "train.parquet").num_rows if labels else None,
    )
