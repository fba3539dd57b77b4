"""Map a new language's word vectors onto those of an encoder's language."""

import torch
from safetensors.numpy import save_file

from lexgraft.config.files import DataFile
from lexgraft.config.initialisers import AlignJob
from lexgraft.data.readers.dictionary import read_dictionary
from lexgraft.initialisers.mapping import NO_PAIRS, Pairs, mapped, nearest_words, self_learned
from lexgraft.initialisers.word_lists import check_use, numbered_pairs, turned_round
from lexgraft.initialisers.word_vectors import WordVectors
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    settings = work.settings(AlignJob)
    torch.set_flush_denormal(True)
    new, old = WordVectors.load(work.inputs["new"]), WordVectors.load(work.inputs["old"])
    listed = _listed(work, settings.dictionary, new, old) if settings.dictionary else NO_PAIRS
    if settings.self_learning:
        new, key = self_learned(new, old, listed)
        save_file({"key": key.contiguous().numpy()}, work.output / "key.safetensors")
    else:
        new, key = mapped(new, old, listed), None
    new.save(work.output)
    lines = (f"{theirs}\t{ours}\n" for ours, theirs in nearest_words(new, old, key).items())
    (work.output / "translations.tsv").write_text("".join(lines), encoding="utf-8")


def _listed(work: Work, file: DataFile, new: WordVectors, old: WordVectors) -> Pairs:
    entries = read_dictionary(file, work.dropped)
    pairs = numbered_pairs(entries, new.words, old.words)
    check_use(file, len(pairs), len(numbered_pairs(turned_round(entries), new.words, old.words)))
    work.facts["listed_pairs"] = len(pairs)
    return pairs
