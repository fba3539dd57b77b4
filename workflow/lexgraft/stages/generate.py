"""Generate a language's corpus, as token ids with their tokenizer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from lexgraft.config.generators import Custom, GenerateJob, Generator, Grammar
from lexgraft.config.jobs import Role
from lexgraft.data.generators.artificial import ArtificialLanguage
from lexgraft.data.generators.chunks import GeneratedLanguage, as_lists
from lexgraft.data.generators.custom import CustomLanguage
from lexgraft.data.generators.grammar import GrammarLanguage
from lexgraft.data.token_ids import write_ids
from lexgraft.data.tokenizers import word_tokenizer
from lexgraft.spec.generators import split_sizes
from lexgraft.spec.tokenizers import FIRST_WORD_ID
from lexgraft.spec.work import Work

SAMPLES = 5


def run(work: Work) -> None:
    settings = work.settings(GenerateJob).language
    language = _language(settings, work.inputs)
    # Each word is followed by a space or by the end of its line.
    bytes_by_id = np.array([0] * FIRST_WORD_ID + [len(word) + 1 for word in language.words])
    work.facts.update({"generated": True, "splits": {}})
    for split, sentences in split_sizes(settings).items():
        ids = _id_lists(work, language, split, sentences)
        sizes = write_ids(work.output, split, ids, len(bytes_by_id), bytes_by_id)
        work.facts["splits"][split] = sizes
    word_tokenizer(language.words).save(str(work.output / "tokenizer.json"))


def _language(settings: Generator, inputs: dict[Role, Path]) -> GeneratedLanguage:
    if isinstance(settings, Grammar):
        return GrammarLanguage(settings)
    if isinstance(settings, Custom):
        return CustomLanguage(settings)
    return ArtificialLanguage(settings, inputs)


def _id_lists(
    work: Work, language: GeneratedLanguage, split: str, sentences: int
) -> Iterator[pa.ListArray]:
    done = 0
    for lengths, tokens in language.chunks(split, sentences):
        if split == "train" and not done:
            samples = as_lists(lengths, tokens)[:SAMPLES].to_pylist()
            work.facts["samples"] = [" ".join(language.words[i] for i in row) for row in samples]
        done += len(lengths)
        if split == "train":
            work.progress(done, sentences)
        yield as_lists(lengths, np.add(tokens, FIRST_WORD_ID, dtype=np.int32))
