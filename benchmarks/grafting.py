"""Word alignment against eflomal's, with the quality of the grafts that each gives."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pyarrow as pa
import torch
from huggingface_hub import snapshot_download

from benchmarks.measuring import Row, row
from lexgraft.alignment import hmm, translations
from lexgraft.alignment.held_out import PAIR_SCHEMA
from lexgraft.alignment.words import Sentences, lower_case
from lexgraft.config.parallel import ParallelCorpus
from lexgraft.data.readers.dictionary import read_dictionary
from lexgraft.data.readers.parallel import read_pairs
from lexgraft.initialisers.translated import translated_lexicon
from lexgraft.models.model import Model
from lexgraft.models.pretrained import import_model
from lexgraft.planning.loading import parse_study
from lexgraft.store.downloads import fetch
from lexgraft.tasks.retrieval import sentence_vectors, usual_layer
from lexgraft.training.device import prepare_device

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NEWS = "ntrex/newstest2019-{}.txt"
SECONDS: list[float] = []
"""Of each alignment so far."""
CASES = {
    "Spanish": ("spa", "spanish", "spa_Latn", ["tatoeba/spa.txt"]),
    "Russian": ("rus", "russian", "rus_Cyrl", []),
}


def eflomal_links(l1: Sentences, l2: Sentences, rows: np.ndarray, _progress: Any) -> hmm.Links:
    """At its defaults, on the same words. A link found in one direction alone counts a quarter."""
    import eflomal

    def lines(side: Sentences) -> list[str]:
        words = np.array([lower_case(word) for word in side.words], object)[side.ids]
        return [" ".join(words[side.offsets[at] : side.offsets[at + 1]]) for at in rows]

    found: Counter[tuple[int, int]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        forward, reverse = Path(folder, "forward"), Path(folder, "reverse")
        texts, start = (lines(l1), lines(l2)), time.monotonic()
        eflomal.Aligner().align(*texts, str(forward), str(reverse), quiet=True)
        SECONDS.append(time.monotonic() - start)
        for path in (forward, reverse):
            for at, line in zip(rows, path.read_text().splitlines(), strict=True):
                links = (map(int, link.split("-")) for link in line.split())
                found.update((l1.offsets[at] + i, l2.offsets[at] + j) for i, j in links)
    return hmm.Links(*np.array([*found]).T, (np.array([*found.values()]) / 2) ** 2)


def our_links(*arguments: Any) -> hmm.Links:
    start = time.monotonic()
    links = hmm.align(*arguments)
    SECONDS.append(time.monotonic() - start)
    return links


@torch.no_grad()
def compare(data: Path, folder: Path) -> Iterator[Row]:
    device, original = (
        prepare_device(),
        import_model(
            Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"]))
        ),
    )

    def vectors(model: Model, texts: pa.ChunkedArray) -> torch.Tensor:
        return sentence_vectors(model, texts.to_pylist(), usual_layer(model.encoder), device)

    for name, case in CASES.items():
        pairs, entries, scored = _read(data, folder, *case)
        wanted, cosines = vectors(original, scored["l1"]), []
        for links in (our_links, eflomal_links):
            with mock.patch.object(translations, "align", links):
                table = translations.learn_translations(pairs, entries)
            grafted = Model(original.encoder, translated_lexicon(table, original))
            cosines.append(float((vectors(grafted, scored["l2"]) * wanted).sum(1).mean()))
        label = f"{name}, {len(pairs) + len(entries):,} pairs and entries"
        yield row("grafting", "eflomal", label, "seconds", *SECONDS[-2:])
        yield row("grafting", "eflomal", label, "cosine with English", *cosines)


def _read(
    data: Path, folder: Path, news: str, words: str, sib: str, more: list[str]
) -> tuple[pa.Table, pa.Table, pa.Table]:
    """Pairs and entries to learn from, and SIB-200's dev sentences in both languages."""
    parallel = [{"l1": NEWS.format("src.eng"), "l2": NEWS.format(f"ref.{news}")}, *more]
    parallel.append({"l1": "sib200/eng_Latn/dev.tsv", "l2": f"sib200/{sib}/dev.tsv"})
    entry = {"encoders": "model", "language": "l2", "init": "translations", "parallel": parallel}
    config = {
        "study": "benchmark",
        "data_dir": str(data),
        "store_dir": str(folder),
        "sources": ["ntrex", "tatoeba", "dict-wiktionary", "sib200"],
        "encoders": {"model": {"pretrained": MODEL, "language": "en"}},
        "embeddings": {"graft": entry | {"dictionary": f"dict-wiktionary/{words}.txt"}},
    }
    settings = parse_study(config).embeddings["graft"].variants[0].settings
    fetch([settings.model_dump(mode="json")])
    *corpora, dev = settings.parallel
    sides = [
        ParallelCorpus(pairs=[file], columns={"l1": "category", "l2": "text"})
        for file in (dev.l1, dev.l2)
    ]
    scored = pa.table(
        [read_pairs(side, Counter(), "en", None)["l2"] for side in sides], PAIR_SCHEMA
    )
    listed = read_dictionary(settings.dictionary, Counter())
    entries = pa.table([*zip(*listed, strict=True)], PAIR_SCHEMA)
    return (
        pa.concat_tables(read_pairs(one, Counter(), "en", None) for one in corpora),
        entries,
        scored,
    )
