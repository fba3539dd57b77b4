"""What sentence pairs, a word list and raw text say of each L2 word."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from anyascii import anyascii
from opencc import OpenCC
from scipy import sparse

from lexgraft.alignment.hmm import LONGEST_SENTENCE, align
from lexgraft.alignment.words import Sentences, is_mark, l2_splitter, split_l1
from lexgraft.errors import UserError

# Time and memory follow the products of the sentences' lengths, summed.
MOST_CELLS = 30_000_000
TOO_LONG = f"sentence pairs of over {LONGEST_SENTENCE} words"


@dataclass(frozen=True)
class Translations:
    l2: list[str]
    l1: list[str]
    counts: np.ndarray
    """Of each L2 word in running text."""
    aligned: sparse.csr_array
    """[L2 word, L1 word]: expected links in the sentence pairs."""
    listed: sparse.csr_array
    """The same for the word list."""

    def likeliest(self) -> list[tuple[str, str]]:
        """Each L2 word that has a translation, with its best. Marks become plain ASCII ones."""
        links = self.aligned + self.listed
        # Of translations that a list gives alike, the one that is commonest overall.
        best = (links @ sparse.diags_array(links.sum(0) ** 0.1)).argmax(1) if links.nnz else []
        found = {self.l2[row]: self.l1[best[row]] for row in np.flatnonzero(links.sum(1))}
        found = {word: own for word, own in found.items() if word.isalpha() or not word.isascii()}
        return [*(found | {w: anyascii(w).strip() or w for w in self.l2 if is_mark(w)}).items()]

    def save(self, folder: Path) -> None:
        pq.write_table(pa.table({"l2": self.l2, "count": self.counts}), folder / "words.parquet")
        for name in ("aligned", "listed"):
            links = getattr(self, name).tocoo()
            words = {"l2": pa.array(self.l2, pa.string()).take(links.row)}
            words["l1"] = pa.array(self.l1, pa.string()).take(links.col)
            pq.write_table(pa.table(words | {"links": links.data}), folder / f"{name}.parquet")

    @classmethod
    def load(cls, folder: Path) -> Translations:
        words, *tables = (
            pq.ParquetFile(folder / f"{name}.parquet").read()
            for name in ("words", "aligned", "listed")
        )
        l1 = pa.chunked_array([t["l1"].combine_chunks() for t in tables]).unique()

        def matrix(table: pa.Table) -> sparse.csr_array:
            rows = pc.index_in(table["l2"], words["l2"]).to_numpy()
            columns = pc.index_in(table["l1"], l1).to_numpy()
            return sparse.csr_array(
                (table["links"].to_numpy(), (rows, columns)), shape=(len(words), len(l1))
            )

        counts = words["count"].to_numpy()
        return cls(words["l2"].to_pylist(), l1.to_pylist(), counts, *map(matrix, tables))


def learn_translations(
    pairs: pa.Table,
    entries: pa.Table,
    text: Sequence[str] = (),
    progress: Callable[[int, int], None] = lambda _done, _total: None,
    dropped: Counter[str] | None = None,
) -> Translations:
    """`pairs` and the word list's `entries` have the columns `l1` and `l2`. Either may be empty.

    Entries may also have a `weight`, which sets the translations of one word against each other.
    """
    both = pa.concat_tables([pairs, entries.select(["l1", "l2"])])
    is_entry = np.repeat([False, True, False], [len(pairs), len(entries), len(text)])
    l2_texts = pa.concat_arrays([both["l2"].combine_chunks(), pa.array(text, pa.string())])
    if is_chinese := _is_chinese(l2_texts):
        l2_texts = pa.array(map(OpenCC("t2s").convert, l2_texts.to_pylist()), pa.string())
    splitter = l2_splitter(l2_texts[len(pairs) : len(both)].to_pylist())
    l1 = Sentences.split(both["l1"].combine_chunks(), split_l1).truecased(~is_entry[: len(both)])
    l2 = Sentences.split(l2_texts, splitter).truecased(~is_entry)
    too_long = np.maximum(l1.lengths[: len(pairs)], l2.lengths[: len(pairs)]) > LONGEST_SENTENCE
    if len(pairs) and too_long.all():
        raise UserError(f"`parallel` has only {TOO_LONG}. Give pairs of single sentences.")
    if dropped is not None and too_long.any():
        dropped[TOO_LONG] += int(too_long.sum())
    in_entry = np.repeat(is_entry, l2.lengths)
    counts = np.bincount(l2.ids[~in_entry], minlength=len(l2.words))
    shape = len(l2.words), len(l1.words)
    if not len(rows := _rows_to_align(l1, l2)):
        empty = sparse.csr_array(shape, dtype=np.float32)
        return Translations(l2.words, l1.words, counts, empty, empty)

    links = align(l1, l2, rows, progress)
    ours, theirs = l2.ids[links.l2], l1.ids[links.l1]
    marks = [np.array([bool(is_mark(word)) for word in side.words]) for side in (l2, l1)]
    alike = marks[0][ours] == marks[1][theirs]
    # A word says less of its own meaning the longer the phrase that it is listed in.
    by_row = np.ones(len(is_entry))
    by_row[is_entry] = _relative_weights(entries) / l2.lengths[is_entry].clip(1) ** 2
    weights = (links.probability * np.repeat(by_row, l2.lengths)[links.l2]).astype(np.float32)

    def summed(kept: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((weights[kept], (ours[kept], theirs[kept])), shape=shape)

    listed = in_entry[links.l2]
    found = Translations(
        l2.words, l1.words, counts, summed(alike & ~listed), summed(alike & listed)
    )
    return _with_traditional(found) if is_chinese else found


def _relative_weights(entries: pa.Table) -> np.ndarray:
    """1 for the heaviest translation of each L2 entry."""
    if "weight" not in entries.column_names:
        return np.ones(len(entries))
    weights = entries["weight"].to_numpy()
    word = entries["l2"].combine_chunks().dictionary_encode().indices.to_numpy()
    heaviest = np.zeros(len(entries))
    np.maximum.at(heaviest, word, weights)
    return np.asarray(weights / heaviest[word])


def _is_chinese(texts: pa.Array) -> bool:
    """Japanese and Korean have Han characters too, which are not simplified as Chinese ones are."""

    def rows_with(letters: str) -> int:
        return int(pc.sum(pc.match_substring_regex(texts, letters)).as_py() or 0)

    return rows_with(r"\p{Han}") > 10 * rows_with(r"[\p{Hiragana}\p{Hangul}]") + len(texts) / 2


def _with_traditional(table: Translations) -> Translations:
    """Chinese is aligned in simplified characters, so that text in either script serves both."""
    rows = {word: row for row, word in enumerate(table.l2)}
    for convert in (OpenCC("s2t").convert, OpenCC("s2tw").convert):
        for row, word in enumerate(table.l2):
            rows.setdefault(convert(word), row)
    kept = np.array([*rows.values()])
    return Translations(
        list(rows), table.l1, table.counts[kept], table.aligned[kept], table.listed[kept]
    )


def _rows_to_align(l1: Sentences, l2: Sentences) -> np.ndarray:
    """All that fit. Of a corpus too large, the first few pairs of each L2 word come first."""
    lengths = np.stack([l1.lengths, l2.lengths[: len(l1.lengths)]]).astype(np.int64)
    rows = np.flatnonzero(((lengths > 0) & (lengths <= LONGEST_SENTENCE)).all(0))
    cells = lengths.prod(0)
    if cells[rows].sum() <= MOST_CELLS:
        return rows
    ids = l2.ids[: l2.offsets[len(cells)]]
    counts = np.bincount(ids)
    seen_before = np.empty(len(ids), np.float32)
    order = np.argsort(ids, kind="stable")
    seen_before[order] = np.arange(len(ids)) - np.repeat(counts.cumsum() - counts, counts)
    # A word's k-th occurrence tells less the greater k, and counts for more the commoner the word.
    gain = np.append(0, (np.sqrt(counts)[ids] / (1 + seen_before) ** 2).cumsum())
    worth = np.diff(gain[l2.offsets[: len(cells) + 1]])[rows] / cells[rows]
    best = rows[np.argsort(-worth, kind="stable")]
    return np.sort(best[cells[best].cumsum() <= MOST_CELLS])
