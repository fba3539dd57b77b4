"""Turn a language's text into token ids, under the tokenizer of any artifact."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from tokenizers import Tokenizer

from lexgraft.data.sentences import read_sentences
from lexgraft.data.token_ids import write_ids
from lexgraft.data.tokenizers import load_tokenizer, unknown_id
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    tokenizer = load_tokenizer(work.inputs["tokenizer"])
    tokenizer.save(str(work.output / "tokenizer.json"))
    size = max(tokenizer.get_vocab().values()) + 1
    splits, empty = {}, 0
    for split in ("train", "dev", "test"):
        totals: Counter[str] = Counter(bytes=0, unknown=0)
        chunks = encode(read_sentences(work.inputs["text"], split), tokenizer, totals)
        written = write_ids(work.output, split, chunks, size)
        empty += totals.pop("empty", 0)
        splits[split] = written | totals
    work.facts["splits"] = splits
    work.facts["vocab_size"] = size
    work.facts["dropped"] = {"examples that give no token": empty} if empty else {}


def encode(
    chunks: Iterable[list[str]], tokenizer: Tokenizer, totals: Counter[str]
) -> Iterator[pa.ListArray]:
    unknown = unknown_id(tokenizer)
    added = tokenizer.get_added_tokens_decoder()
    special = [index for index, token in added.items() if token.special]
    for texts in chunks:
        rows = [row.ids for row in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        lists = pa.array([row for row in rows if row], pa.list_(pa.int32()))
        ids = lists.values.to_numpy()
        if unknown is not None:
            # A unigram table such as XLM-R's finds its own special tokens in text that spells them.
            ids = np.where(np.isin(ids, special), np.int32(unknown), ids)
            totals["unknown"] += int((ids == unknown).sum())
        totals["bytes"] += sum(len(text.encode()) + 1 for text in texts)
        totals["empty"] += len(rows) - len(lists)
        yield pa.ListArray.from_arrays(lists.offsets, ids)
