"""A few predictions from the leader of each task ranking."""

from itertools import islice
from typing import Any

import pyarrow.parquet as pq

from lexgraft.reporting.blocks import Block, Examples, Word
from lexgraft.reporting.rankings import Ranking
from lexgraft.reporting.sections.data import shortened

EXAMPLES, MOST_WORDS, MOST_CHARACTERS = 3, 40, 400


def prediction_blocks(rankings: list[Ranking]) -> list[Block]:
    blocks: list[Block] = []
    for ranking in rankings:
        leader = ranking.contenders[0]
        path = leader.numbers[0].run.folder / "predictions.parquet"
        if ranking.scale.family != "tasks" or not path.exists():
            continue
        rows = (
            row
            for batch in pq.ParquetFile(path).iter_batches(256)
            for row in batch.to_pylist()
            if (row["split"], row["condition"]) == (ranking.scale.split, leader.system.condition)
        )
        if examples := [_words(row) for row in islice(rows, EXAMPLES)]:
            caption = f"{ranking.title}. The first examples, as {leader.system.name} labels them."
            if ranking.scale.metric in ("las", "uas"):
                caption += " A label is the number of the word's head, and its relation."
            blocks.append(Examples(caption, examples))
    return blocks


def _words(row: dict[str, Any]) -> list[Word]:
    words = row["text"].split(" ") if isinstance(row["text"], str) else row["text"]
    cells = words, row["gold"], row["predicted"]
    if all(isinstance(cell, list) and len(cell) == len(words) for cell in cells):
        return [Word(*map(_text, word)) for word in zip(*cells, strict=True)][:MOST_WORDS]
    text, gold, predicted = map(_text, (row["text"], row["gold"], row["predicted"]))
    # A question may have several right answers.
    is_right = isinstance(row["gold"], list) and predicted in row["gold"]
    return [Word(shortened(text, MOST_CHARACTERS), predicted if is_right else gold, predicted)]


def _text(cell: str | list[str] | None) -> str:
    return " | ".join(map(_text, cell)) if isinstance(cell, list) else cell or ""
