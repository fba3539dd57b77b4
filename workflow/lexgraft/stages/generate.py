"""Generate a language's corpus, as token ids with their tokenizer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from lexgraft.corpora.generators.artificial import ArtificialLanguage
from lexgraft.corpora.generators.chunks import Source, as_lists
from lexgraft.corpora.generators.custom import CustomLanguage
from lexgraft.corpora.generators.grammar import GrammarLanguage
from lexgraft.corpora.special_tokens import FIRST_WORD_ID
from lexgraft.corpora.token_ids import write_ids
from lexgraft.corpora.tokenizers import word_tokenizer
from lexgraft.study.schema.generators import Custom, GenerateJob, Generator, Grammar
from lexgraft.study.work import Work

SAMPLES = 5


def run(work: Work) -> None:
    settings = work.settings(GenerateJob).language
    language = _language(settings, work.inputs)
    work.facts.update(generated=True, samples=[], splits={})
    for split, sentences in settings.sizes.items():
        work.facts["splits"][split] = _write_split(work, language, split, sentences)
    word_tokenizer(language.words).save(str(work.output / "tokenizer.json"))


def _language(settings: Generator, inputs: dict[str, Path]) -> Source:
    if isinstance(settings, Grammar):
        return GrammarLanguage(settings)
    if isinstance(settings, Custom):
        return CustomLanguage(settings)
    return ArtificialLanguage(settings, inputs)


def _write_split(work: Work, language: Source, split: str, sentences: int) -> dict[str, int]:
    # Each word is followed by a space or by the end of its line.
    bytes_of = np.array([len(word.encode()) + 1 for word in language.words])
    size = 0

    def chunks() -> Iterator[pa.ListArray]:
        nonlocal size
        done = 0
        for lengths, tokens in language.chunks(split, sentences):
            size += int(bytes_of[tokens].sum())
            done += len(lengths)
            if split == "train":
                work.progress(done, sentences)
                work.facts["samples"] = work.facts["samples"] or [
                    " ".join(language.words[token] for token in sample)
                    for sample in as_lists(lengths, tokens)[:SAMPLES].to_pylist()
                ]
            yield as_lists(lengths, tokens.astype(np.int32) + FIRST_WORD_ID)

    sizes = write_ids(work.output, split, chunks(), FIRST_WORD_ID + len(language.words))
    return sizes | {"bytes": size}
