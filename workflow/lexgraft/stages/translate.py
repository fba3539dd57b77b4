"""Translate a task's inputs. Every row keeps its place and its labels."""

from collections import Counter
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.alignment.translations import Translations
from lexgraft.alignment.words import l2_splitter
from lexgraft.config.methods import TranslateJob
from lexgraft.data.leakage import rows_of
from lexgraft.data.readers.dictionary import read_dictionary
from lexgraft.data.scored import texts_of
from lexgraft.data.segmenting import split_sentences
from lexgraft.data.sentences import read_sentences
from lexgraft.errors import UserError
from lexgraft.finetuning.translation import WordByWord, machine_translated, words_of
from lexgraft.spec.work import Work

COUNTED_TEXTS = 20_000
# Translators of test sets such as PAWS-X change a few labels.
LEAST_AGREEMENT = 0.9


def run(work: Work) -> None:
    settings = work.settings(TranslateJob)
    by_word = _word_by_word(work, settings)
    for split in settings.splits:
        table = pq.ParquetFile(work.inputs["data"] / f"{split}.parquet").read()
        data = table.to_pydict()
        if by_word and "words" in data:
            data["words"] = [list(map(by_word, words)) for words in data["words"]]
        elif by_word and "context" in data:
            data |= _questions(data, by_word)
        elif "parallel" in work.inputs:
            data |= _parallel(work, split, data["label"])
        else:
            texts = [text for text in (*data["text"], *data["text_pair"]) if text]
            found = dict(zip(texts, _translated(texts, settings, by_word), strict=True))
            data |= {name: list(map(found.get, data[name])) for name in ("text", "text_pair")}
        pq.write_table(_like(table, data), work.output / f"{split}.parquet")
    work.facts["samples"] = [texts_of(row)[0] for row in islice(rows_of(data), 3)]
    if by_word:
        if not by_word.listed:
            raise UserError(
                "The word list has none of the data's words. Its first column has to be in the "
                "training language."
            )
        work.record("listed_words", by_word.listed / by_word.words, split=split, n=by_word.words)


def _word_by_word(work: Work, settings: TranslateJob) -> WordByWord | None:
    if folder := work.inputs.get("words"):
        table = Translations.load(folder)
        return WordByWord(dict.fromkeys(table.likeliest(), 1.0), Counter(), l2_splitter(table.l2))
    if not settings.dictionary:
        return None
    pairs = read_dictionary(settings.dictionary, work.dropped)
    counts: Counter[str] = Counter()
    if folder := work.inputs.get("text"):
        texts = islice(chain.from_iterable(read_sentences(folder, "train")), COUNTED_TEXTS)
        counts.update(chain.from_iterable(words_of(text.lower() for text in texts)))
    if settings.backwards:
        pairs = {(b, a): weight for (a, b), weight in pairs.items()}
    return WordByWord(pairs, counts)


def _translated(texts: list[str], settings: TranslateJob, by_word: WordByWord | None) -> list[str]:
    if by_word:
        return [text for text, _ in by_word.in_place(texts)]
    assert settings.model
    # Translation models drop the end of an input that has several sentences.
    sentences = [[s.strip() for s in split_sentences(text) if s.strip()] for text in texts]
    found = machine_translated([*chain(*sentences)], settings.model.path, settings.prompt or "")
    return [" ".join(found[sentence] for sentence in own) for own in sentences]


def _questions(data: dict[str, Any], by_word: WordByWord) -> dict[str, Any]:
    """The answers stay as they are, and a predicted one is traced back to the original's words."""
    contexts, places = zip(*by_word.in_place(data["context"]), strict=True)
    return {
        "question": [text for text, _ in by_word.in_place(data["question"])],
        "context": list(contexts),
        "original_context": data["context"],
        "word_places": list(places),
    }


def _like(table: pa.Table, data: dict[str, Any]) -> pa.Table:
    translated = pa.table({name: data[name] for name in table.column_names}, table.schema)
    for name in [name for name in data if name not in table.column_names]:
        translated = translated.append_column(name, pa.array(data[name]))
    return translated


def _parallel(work: Work, split: str, labels: list[str]) -> dict[str, Any]:
    """The other side's texts. Its labels only serve to check that the rows are in step."""
    other = pq.ParquetFile(work.inputs["parallel"] / f"{split}.parquet").read().to_pydict()
    if len(other["label"]) != len(labels):
        raise UserError(
            f"`parallel`: the {split} data has {len(labels):,} rows, and its translation "
            f"{len(other['label']):,}. Give both the same parts, with no empty row."
        )
    agreeing = sum(ours == theirs for ours, theirs in zip(labels, other["label"], strict=True))
    if agreeing < LEAST_AGREEMENT * len(labels):
        raise UserError(
            f"`parallel`: only {agreeing:,} of the {len(labels):,} {split} rows have the same "
            "label as their translation, so they are not in one order. Give both a `dev` part, "
            "since one that is held out differs between languages."
        )
    return {name: other[name] for name in ("text", "text_pair")}
