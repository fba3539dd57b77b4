import runpy
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
from scipy.special import chdtrc

from lexgraft.config.generators import GenerateJob, Generator
from lexgraft.data.generators.artificial import ArtificialLanguage
from lexgraft.spec.work import Work
from lexgraft.stages import generate
from running import validated

loops = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/python_loops.py"))
settings_from = partial(validated, Generator)

# Every test is seeded. A fault gives p-values far below this.
SIGNIFICANT = 1e-4


def sample(count, inputs=None, **settings):
    language = ArtificialLanguage(settings_from(settings), inputs or {})
    return sentences_of(language, "train", count)


def sentences_of(language, split, count):
    sentences = []
    for lengths, tokens in language.chunks(split, count):
        flat, ends = tokens.tolist(), np.cumsum(lengths).tolist()
        sentences += [tuple(flat[a:b]) for a, b in zip([0, *ends], ends, strict=False)]
    return sentences


def run_stage(stage, folder, values):
    folder.mkdir()
    values = validated(GenerateJob, values).model_dump(mode="json")
    work = Work(values, 0, {}, folder, folder)
    stage.run(work)
    return work


def write_corpus(folder, **settings):
    return run_stage(generate, folder, {"language": settings})


def read_ids(folder, split="train"):
    return pq.ParquetFile(folder / f"{split}.parquet").read()["ids"].to_pylist()


def fits(values, weights):
    """Pearson's test of integers against weights by value."""
    weights = np.asarray(weights, float)
    observed = np.bincount(values, minlength=len(weights))
    if len(observed) > len(weights) or observed[weights == 0].any():
        return False
    observed, expected = observed[weights > 0], weights[weights > 0] / weights.sum() * len(values)
    return chdtrc(len(expected) - 1, ((observed - expected) ** 2 / expected).sum()) > SIGNIFICANT


def same_distribution(first, second):
    """Pearson's test of two samples of equal size, with rare values pooled."""
    assert len(first) == len(second)
    a, b = Counter(first), Counter(second)
    cells = np.array([(a[value], b[value]) for value in a | b])
    rare = cells.sum(axis=1) < 10
    cells = np.vstack([cells[~rare], cells[rare].sum(axis=0)])
    cells = cells[cells.any(axis=1)]
    assert len(cells) > 2, "too few common values to compare"
    statistic = ((cells[:, 0] - cells[:, 1]) ** 2 / cells.sum(axis=1)).sum()
    return chdtrc(len(cells) - 1, statistic) > SIGNIFICANT


def write_treebank(path, *trees):
    """Each tree is a list of heads."""
    blocks = (
        "".join(f"{i}\tw\tw\tX\t_\t_\t{head}\tdep\t_\t_\n" for i, head in enumerate(heads, 1))
        for heads in trees
    )
    path.write_text("\n".join(blocks) + "\n")
    return str(path)
