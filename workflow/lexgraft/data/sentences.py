"""Read and write a corpus artifact's text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.data.tokenizers import load_tokenizer

CHUNK_ROWS = 2_000
CHUNK_CHARACTERS = 1_000_000
SCHEMA = pa.schema({"text": pa.string()})


def chunked(texts: Iterable[str]) -> Iterator[list[str]]:
    """Small enough to tokenize at once, however long the examples are."""
    chunk, size = list[str](), 0
    for text in texts:
        chunk.append(text)
        size += len(text)
        if len(chunk) == CHUNK_ROWS or size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def write_text(folder: Path, split: str, texts: Iterable[str], schema: pa.Schema = SCHEMA) -> int:
    """A row group for each chunk. Returns the number of examples."""
    rows = 0
    with pq.ParquetWriter(folder / f"{split}.parquet", schema, compression="zstd") as writer:
        for chunk in chunked(texts):
            writer.write_table(pa.table({"text": chunk}, schema))
            rows += len(chunk)
    return rows


def read_texts(folder: Path, split: str) -> Iterator[str]:
    return (text for chunk in read_sentences(folder, split) for text in chunk)


def read_sentences(folder: Path, split: str) -> Iterator[list[str]]:
    """Chunks of examples in reading order, from a text artifact or a generated one."""
    with pq.ParquetFile(folder / f"{split}.parquet", pre_buffer=False) as table:
        if "text" in table.schema_arrow.names:
            for group in range(table.num_row_groups):
                for batch in table.iter_batches(CHUNK_ROWS, [group], ["text"]):
                    yield batch["text"].to_pylist()
            return
        words = {index: word for word, index in load_tokenizer(folder).get_vocab().items()}
        for batch in table.iter_batches(CHUNK_ROWS, columns=["ids"]):
            yield [" ".join(map(words.__getitem__, ids)) for ids in batch["ids"].to_pylist()]
