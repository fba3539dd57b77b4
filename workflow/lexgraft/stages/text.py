"""Read a language's files into train, dev and test."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.corpora.held_out import Candidates, sentence_keys, text_key, without_sentences
from lexgraft.corpora.sentences import CHUNK_ROWS, read_sentences
from lexgraft.corpora.text import format_of, read_examples
from lexgraft.errors import UserError
from lexgraft.spec.work import Work
from lexgraft.study.schema.languages import TextSettings

SCHEMA = pa.schema({"text": pa.string()})


def run(work: Work) -> None:
    settings = work.settings(TextSettings)
    dropped: Counter[str] = Counter()
    sizes = {}
    for split in ("test", "dev", "train"):
        if files := getattr(settings.text, split):
            sizes[split] = write_text(work.output, split, read_examples(files, settings, dropped))
            if not sizes[split]:
                raise UserError(f"{files[0].path}: found no text for {split}")
    if given := [split for split in sizes if split != "train"]:
        work.facts["warnings"] = overlap_warnings(work.output, given)
    if missing := [split for split in ("test", "dev") if split not in sizes]:
        sizes |= hold_out(work, settings, missing, dropped)
    work.facts["splits"] = {split: {"sentences": size} for split, size in sizes.items()}
    work.facts["dropped"] = dict(+dropped)
    work.facts["samples"] = [text[:300] for text in islice(examples(work.output, "dev"), 3)]


def write_text(folder: Path, split: str, texts: Iterable[str]) -> int:
    rows, stream = 0, iter(texts)
    with pq.ParquetWriter(folder / f"{split}.parquet", SCHEMA, compression="zstd") as writer:
        while chunk := list(islice(stream, CHUNK_ROWS)):
            writer.write_table(pa.table({"text": chunk}, SCHEMA))
            rows += len(chunk)
    return rows


def examples(folder: Path, split: str) -> Iterator[str]:
    return (text for chunk in read_sentences(folder, split) for text in chunk)


def overlap_warnings(folder: Path, given: list[str]) -> list[str]:
    train_keys = map(text_key, examples(folder, "train"))
    keys = {split: [text_key(text) for text in examples(folder, split)] for split in given}
    shared = {key for split in given for key in keys[split]}.intersection(train_keys)
    return [
        f"{count:,} of the {len(keys[split]):,} lines given as {split} also stand in train."
        for split in given
        if (count := sum(key in shared for key in keys[split]))
    ]


def hold_out(
    work: Work, settings: TextSettings, splits: list[str], dropped: Counter[str]
) -> dict[str, int]:
    """Move examples from train to `splits`. Returns the new sizes."""
    whole = (work.output / "train.parquet").rename(work.output / "whole.parquet")
    candidates = Candidates(capacity=4 * settings.held_out_bytes)
    for text in examples(work.output, "whole"):
        candidates.add(text)
    budget = min(settings.held_out * candidates.total_bytes, settings.held_out_bytes)
    chosen = candidates.choose(splits, budget)
    held: dict[str, list[str]] = {split: [] for split in splits}
    for text in examples(work.output, "whole"):
        if split := chosen.get(text_key(text)):
            held[split].append(text)

    # A sentence may also recur inside other paragraphs. Then only train keeps it.
    watched = {key for texts in held.values() for text in texts for key in sentence_keys(text)}
    if all(format_of(file, settings) == "code" for file in settings.text.train):
        watched = set()  # Its dots end no sentences.
    leaked: set[str] = set()

    def train() -> Iterator[str]:
        for text in examples(work.output, "whole"):
            if text_key(text) not in chosen:
                leaked.update(watched & sentence_keys(text))
                yield text

    sizes = {"train": write_text(work.output, "train", train())}
    whole.unlink()
    dropped["held-out sentences that also stand in train"] = len(leaked)
    for split, texts in held.items():
        kept = filter(None, (without_sentences(text, leaked) for text in texts))
        sizes[split] = write_text(work.output, split, kept)
        if not sizes[split]:
            raise UserError(
                f"{settings.text.train[0].path}: too little distinct text to hold out {split}"
            )
    return sizes
