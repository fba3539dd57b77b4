"""Read a corpus artifact's text."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from lexgraft.corpora.tokenizers import load_tokenizer

CHUNK_ROWS = 2_000


def read_sentences(folder: Path, split: str) -> Iterator[list[str]]:
    """Chunks of examples in reading order, from a text artifact or a generated one."""
    with pq.ParquetFile(folder / f"{split}.parquet", pre_buffer=False) as table:
        if "text" in table.schema_arrow.names:
            for batch in table.iter_batches(CHUNK_ROWS, columns=["text"]):
                yield batch["text"].to_pylist()
            return
        words = {index: word for word, index in load_tokenizer(folder).get_vocab().items()}
        for batch in table.iter_batches(CHUNK_ROWS, columns=["ids"]):
            yield [" ".join(map(words.__getitem__, ids)) for ids in batch["ids"].to_pylist()]
