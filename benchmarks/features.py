"""Whole jobs and commands for every feature, on an input and on ten times as much.

The peer is ten times the smaller input's seconds, or its memory as it is.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.feature_inputs import read_sources, source_code, write_inputs
from benchmarks.measuring import CHECKOUT, LEXGRAFT, SNAKEMAKE, Row, row, run_ours, seconds_of

BUILT_IN_GOAL_SECONDS = 120
STARTS, STARTS_WITH_LIST = ("random", "overlap", "focus", "aligned"), ("dictionary", "wechsel")
UNTIMED = "reader"
PREDICTED = {"tags": "lines", "trees": "lines", "pairs": "pairs", "answers": "questions"}


def compare(data: Path, folder: Path) -> Iterator[Row]:
    config = ["--configfile", CHECKOUT / "config.yaml"]
    seconds = seconds_of([*SNAKEMAKE, *config], folder / "built-in")
    yield row("study", "goal", "built-in", "seconds", seconds, BUILT_IN_GOAL_SECONDS)
    sources, timings = read_sources(data, folder / "sources"), []
    for tenths in (1, 10):
        own = folder / str(tenths)
        write_inputs(sources, own, tenths)
        run_ours({"data_dir": str(data), **_study(own, tenths)}, own)
        timings.append(_jobs(own) | _commands(own))
    small, large = timings
    for case, (seconds, megabytes) in large.items():
        if UNTIMED in case:
            continue
        yield row("scaling", "tenfold", case, "seconds", seconds, 10 * small[case][0])
        if case.startswith(("pretrain", "embed", "finetune")):
            yield row("memory", "tenth", case, "MB", megabytes, small[case][1])


def _study(folder: Path, tenths: int) -> dict[str, Any]:
    """Budgets grow with the data. No job is large enough beside the others to get two threads."""
    en, es = str(folder / "en.txt"), str(folder / "es.txt")
    languages = {
        "en": {"text": en},
        "es": {"text": es},
        **{kind: {"text": en, "tokenizer": {"type": kind}} for kind in ("wordpiece", "unigram")},
        "word": {"text": en, "tokenizer": {"type": "word"}},
        **{
            suffix: {"text": str(folder / f"en.{suffix}")}
            for suffix in ("csv", "jsonl", "parquet", "xml", "conllu")
        },
        "code": {"text": source_code(tenths)},
        "midi": {"text": "midi-nottingham/*.mid" if tenths == 10 else "midi-nottingham/*0.mid"},
        # Even the smaller one is beyond what training holds in memory.
        "nesting": {"generator": "nesting", "sentences": 1_280_000 * tenths, "vocab_size": 8000},
    }
    files = {
        "tags": ("tagging", "en.conll"),
        "trees": ("parsing", "en.conllu"),
        "pairs": ("classification", "pairs.csv"),
        "answers": ("qa", "answers.jsonl"),
    }
    tasks = {
        name: {"type": kind, "data": {"en": {"all": path}, "es": {"test": path}}}
        for name, (kind, file) in files.items()
        for path in [str(folder / file)]
    }
    short, long = {"tokens": 20_000 * tenths}, {"tokens": 50_000 * tenths}
    new = {"encoders": ["masked"], "language": "es"}
    word_list = {"dictionary": "dict-wiktionary/spanish.txt"}
    tuned = {"encoders": ["small"], **short}
    # Only a language that an encoder reads gets jobs.
    readers = {
        f"{UNTIMED}-{name}": {"language": name, "architecture": "lstm", "width": 8, "tokens": 0}
        for name in languages.keys() - {"en", "es", "nesting"}
    }
    return {
        "sources": ["dict-wiktionary", "midi-nottingham"],
        "languages": languages,
        "tasks": tasks,
        "encoders": {
            "masked": {"language": "en", "objective": "masked", **long},
            "streamed": {"language": "nesting", **long},
            "lstm": {"language": "en", "architecture": "lstm", **short},
            "elmo": {"language": "en", "architecture": "elmo", "tokens": 5_000 * tenths},
            "static": {"language": "en", "objective": "masked", "rows": "static", "tokens": 1000},
            "small": {"language": "en", "objective": "masked", "tokens": 1000},
            **readers,
        },
        "embeddings": {
            **{start: new | {"init": start, "tokens": 0} for start in STARTS},
            **{start: new | word_list | {"init": start, "tokens": 0} for start in STARTS_WITH_LIST},
            "mapped": new | {"encoders": ["static"], "init": "mapped", "tokens": 0},
            "swapped": new | {"encoders": ["small"], "init": "overlap", "tokens": 0},
            "adapters": new | {"init": "overlap", "adapters": 16, **long},
        },
        "finetuning": {name: {"task": name, **tuned} for name in tasks},
        "probes": {
            "layers": {"models": ["masked"], "tasks": ["tags"]},
            "context": {"type": "context", "models": ["lstm"], **short},
        },
    }


def _jobs(folder: Path) -> dict[str, tuple[float, float]]:
    """Each job's seconds and peak megabytes, start-up included, as Snakemake took them."""
    found = {}
    for file in sorted(folder.glob("results/benchmark/jobs/*/*.tsv")):
        taken = pd.read_csv(file, sep="\t").iloc[0]
        found[f"{file.parent.name}/{file.stem.rpartition('-')[0]}"] = taken.s, taken.max_rss
    return found


def _commands(folder: Path) -> dict[str, tuple[float, float]]:
    config = ["--configfile", "config.yaml"]
    commands = {
        "snakemake, with nothing to do": [*SNAKEMAKE, *config],
        "snakemake, the report alone": [*SNAKEMAKE, *config, "--forcerun", "report"],
        **{f"lexgraft {name}": [*LEXGRAFT, name, *config] for name in ("plan", "status", "prune")},
    }
    for task, file in PREDICTED.items():
        model = folder / "results" / "benchmark" / "models" / f"small--{task}--seed0"
        commands[f"lexgraft predict, {task}"] = [*LEXGRAFT, "predict", model, f"{file}.txt"]
    return {name: (seconds_of(command, folder), 0.0) for name, command in commands.items()}
