import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tokenizers import Tokenizer

from generators.helpers import read_ids, write_corpus
from lexgraft.data.token_ids import ROW_GROUP_TOKENS, read_counts, write_ids
from lexgraft.errors import UserError
from lexgraft.spec.tokenizers import FIRST_WORD_ID

SMALL = {"sentences": 200, "dev_sentences": 20, "test_sentences": 30}


@pytest.mark.parametrize("rows_per_chunk", [7, 5000])
def test_ids_are_written_in_order_in_even_row_groups(tmp_path, rows_per_chunk):
    rng = np.random.default_rng(0)
    rows = [rng.integers(9, size=size).tolist() for size in rng.integers(100, size=2000)]
    whole = pa.array(rows)
    chunks = (whole[start : start + rows_per_chunk] for start in range(0, 2000, rows_per_chunk))
    sizes = write_ids(tmp_path, "train", chunks, 12)
    ids = [token for row in rows for token in row]
    assert read_ids(tmp_path) == rows
    assert sizes == {"sentences": 2000, "tokens": len(ids), "unknown": ids.count(3)}
    assert read_counts(tmp_path).tolist() == [ids.count(token) for token in range(12)]
    file = pq.ParquetFile(tmp_path / "train.parquet")
    assert file.schema_arrow.field("ids").type == pa.list_(pa.int32())
    assert file.num_row_groups == len(ids) // ROW_GROUP_TOKENS + 1
    for group in range(file.num_row_groups - 1):
        tokens = len(file.read_row_group(group)["ids"].combine_chunks().flatten())
        assert 0 <= tokens - ROW_GROUP_TOKENS < 100


def test_an_empty_split_is_an_empty_file(tmp_path):
    assert write_ids(tmp_path, "dev", [], 9) == {"sentences": 0, "tokens": 0, "unknown": 0}
    assert read_ids(tmp_path, "dev") == []


@pytest.mark.parametrize("generator", ["log-linear", "nesting", "grammar"])
def test_the_tokenizer_counts_and_facts_describe_the_ids(tmp_path, generator):
    work = write_corpus(tmp_path / "a", generator=generator, vocab_size=300, **SMALL)
    tokenizer = Tokenizer.from_file(str(work.output / "tokenizer.json"))
    for split, count in {"dev": 20, "test": 30, "train": 200}.items():
        rows = read_ids(work.output, split)
        lines = [" ".join(map(tokenizer.id_to_token, row)) for row in rows]
        assert [tokenizer.encode(line, add_special_tokens=False).ids for line in lines] == rows
        assert work.facts["splits"][split] == {
            "sentences": count,
            "tokens": sum(map(len, rows)),
            "bytes": sum(len(line.encode()) + 1 for line in lines),
            "unknown": 0,
        }
    assert work.facts["samples"] == lines[:5]
    counts = np.bincount(np.concatenate(rows), minlength=tokenizer.get_vocab_size())
    assert read_counts(work.output).tolist() == counts.tolist()
    assert not counts[:FIRST_WORD_ID].any()


@pytest.mark.parametrize("generator", ["log-linear", "flat", "grammar"])
def test_the_seed_decides_the_corpus_and_splits_are_independent(tmp_path, generator):
    def corpus(name, **changes):
        settings = {"generator": generator, "vocab_size": 300} | SMALL | changes
        folder = write_corpus(tmp_path / name, **settings).output
        return [read_ids(folder, split) for split in ("train", "dev", "test")]

    first = corpus("first")
    assert corpus("again") == first
    assert corpus("larger", sentences=300)[1:] == first[1:]
    rows = [tuple(row) for split in first + corpus("other", seed=1) for row in split]
    assert len(set(rows)) > 0.99 * len(rows)


def custom(tmp_path, code, name="a", **settings):
    file = tmp_path / "mine.py"
    file.write_text(code, encoding="utf-8-sig")
    settings |= {"file": str(file), "function": "mine", "vocab_size": 50}
    return write_corpus(tmp_path / name, generator="custom", **SMALL, **settings).output


def test_a_custom_function_is_called_once_for_all_splits(tmp_path):
    code = """
def mine(rng, sentences, vocab_size, last):
    row = [int(rng.integers(vocab_size)), 0, 0, last]
    for index in range(sentences):
        row[1:3] = divmod(index, vocab_size)
        yield row
"""
    folder = custom(tmp_path, code, options={"last": 7})
    rows = [row for split in ("dev", "test", "train") for row in read_ids(folder, split)]
    tokens = np.array(rows) - FIRST_WORD_ID
    assert tokens.tolist() == [[tokens[0, 0], *divmod(index, 50), 7] for index in range(250)]


def test_a_custom_function_that_uses_global_randomness_is_reproducible(tmp_path):
    code = """
import random, numpy
def mine(rng, sentences, vocab_size):
    return [numpy.random.randint(50, size=random.randint(1, 9)) for _ in range(sentences)]
"""
    first, again, other = (
        read_ids(custom(tmp_path, code, name, seed=seed))
        for name, seed in {"a": 0, "b": 0, "c": 1}.items()
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("yield [1]; yield [50]", "sentence 2 has a token outside 0 to 49"),
        ("yield [-1]", "sentence 1 has a token outside"),
        ("yield [1.5]", "other than integers: [1.5]"),
        ("yield ['a']", "other than integers"),
        ("yield 'a b'", "is not a list"),
        ("return [1, 2]", "is not a list"),
        ("yield []", "is empty"),
        ("yield [1]", "gave 1 sentences, but was asked for 250"),
        ("pass", "must yield sentences, but returned None"),
        ("yield [1 // 0]", "mine.py, line 2: "),
        ("raise SystemExit", "SystemExit"),
        ("yield (", "SyntaxError"),
        ("pass\ndel mine", "defines no function `mine`"),
    ],
)
def test_faults_in_a_custom_function_are_named(tmp_path, body, message):
    with pytest.raises(UserError, match=re.escape(message)) as caught:
        custom(tmp_path, f"def mine(rng, sentences, vocab_size):\n    {body}\n")
    assert "mine.py" in str(caught.value)
