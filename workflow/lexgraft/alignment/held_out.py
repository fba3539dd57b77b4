"""Sets aside the pairs on which a graft is checked."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lexgraft.data.held_out import text_key

PAIR_SCHEMA = pa.schema([("l1", pa.string()), ("l2", pa.string())])
HELD_OUT = "held-out.parquet"
MOST_HELD_OUT, HELD_OUT_SHARE = 200, 0.05
FEWEST_HELD_OUT = 20
# Short sentences are stock phrases. Short words are the function words that a graft most needs.
SHORTEST_SENTENCE_BYTES, SHORTEST_WORD_BYTES = 25, 7


def hold_out(corpora: Sequence[pa.Table], are_words: bool = False) -> tuple[pa.Table, pa.Table]:
    """The pairs to learn from, in an order that is as good as random, and those held out.

    Each corpus gives an equal part, so that a large one of easy sentences does not set the score.
    Neither side of a held-out sentence pair is learned from. A held-out word keeps its other
    translations.
    """
    pairs = pa.concat_tables([PAIR_SCHEMA.empty_table(), *corpora]).combine_chunks()
    texts = pc.binary_join_element_wise(*pairs.columns, " ") if are_words else pairs["l2"]
    keys = np.fromiter(map(text_key, texts.to_pylist()), np.uint64, len(pairs))
    corpus = np.repeat(np.arange(len(corpora)), [len(table) for table in corpora])
    shortest = SHORTEST_WORD_BYTES if are_words else SHORTEST_SENTENCE_BYTES
    rows = np.flatnonzero(pc.binary_length(pairs["l2"]).to_numpy() >= shortest)
    rows = rows[np.unique(keys[rows], return_index=True)[1]]
    turn = np.empty(len(rows), int)
    for index in range(len(corpora)):
        turn[corpus[rows] == index] = np.arange((corpus[rows] == index).sum())
    count = min(MOST_HELD_OUT, int(HELD_OUT_SHARE * len(pairs)), len(rows))
    chosen = rows[np.argsort(turn, kind="stable")[: count if count >= FEWEST_HELD_OUT else 0]]
    held = pairs.take(chosen)
    is_copy = np.isin(keys, keys[chosen])
    if not are_words:
        is_copy |= pc.is_in(pairs["l1"], held["l1"].combine_chunks()).to_numpy()
    order = np.argsort(keys, kind="stable")
    return pairs.take(order[~is_copy[order]]), held


def read_held_out(folder: Path) -> pa.Table:
    return pq.ParquetFile(folder / HELD_OUT).read()
