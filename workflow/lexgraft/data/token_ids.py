"""Corpora of token ids on disk."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.spec.tokenizers import SPECIAL_IDS

SCHEMA = pa.schema({"ids": pa.list_(pa.int32())})
# Training shuffles by row group, so a group has to be a small part of any corpus.
ROW_GROUP_TOKENS = 32_768
# Parquet's dictionary and compression would save a third of the space, at twice the time.
_ENCODING = {
    "compression": "none",
    "data_page_version": "2.0",
    "use_dictionary": False,
    "write_statistics": False,
    "write_batch_size": ROW_GROUP_TOKENS,
}


def write_ids(
    folder: Path,
    split: str,
    chunks: Iterable[pa.ListArray],
    vocab_size: int,
    bytes_by_id: np.ndarray | None = None,
) -> dict[str, int]:
    """Stream one split to Parquet and return its sizes. `train` also gets `counts.parquet`."""
    counts = np.zeros(vocab_size, np.int64)
    sentences = 0
    with pq.ParquetWriter(folder / f"{split}.parquet", SCHEMA, **_ENCODING) as writer:
        for group in _row_groups(chunks):
            writer.write_table(pa.table([group], schema=SCHEMA))
            counts += np.bincount(group.flatten().to_numpy(), minlength=vocab_size)
            sentences += len(group)
    if split == "train":
        pq.write_table(pa.table({"count": counts}), folder / "counts.parquet")
    unknown = int(counts[SPECIAL_IDS["unk"]])
    sizes = {"sentences": sentences, "tokens": int(counts.sum()), "unknown": unknown}
    return sizes if bytes_by_id is None else sizes | {"bytes": int(counts @ bytes_by_id)}


def read_counts(folder: Path) -> np.ndarray:
    """How often each id occurs in the training split."""
    return pq.ParquetFile(folder / "counts.parquet").read()["count"].to_numpy().copy()


def _row_groups(chunks: Iterable[pa.ListArray]) -> Iterator[pa.ListArray]:
    rest = pa.array([], SCHEMA.field("ids").type)
    for chunk in chunks:
        rest = pa.concat_arrays([rest, chunk.cast(rest.type)])
        offsets = rest.offsets.to_numpy()
        start = 0
        while (end := int(offsets.searchsorted(offsets[start] + ROW_GROUP_TOKENS))) < len(offsets):
            yield rest[start:end]
            start = end
        rest = rest[start:]
    if len(rest):
        yield rest
