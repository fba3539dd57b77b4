"""The corpora: their sizes, what was dropped from them, and a few of their sentences."""

from typing import Any

from lexgraft.reporting.blocks import Block, Table
from lexgraft.reporting.results import Results, Run, distinct, group
from lexgraft.reporting.wording import listed

SAMPLES, SAMPLE_LENGTH = 2, 240
MOST_OPEN_ROWS = 24


def data_blocks(results: Results) -> list[Block]:
    corpora = [run for run in results.runs if run.stage == "corpus"]
    samples = {
        (_name(run), shortened(text, SAMPLE_LENGTH)): None
        for run in corpora
        for text in run.facts.get("samples", [])[:SAMPLES]
    }
    counts = [(run, *pair) for run in results.runs for pair in run.facts.get("dropped", {}).items()]
    # Every seed and model that reads the same data drops the same rows.
    dropped = [
        {"Data": listed((_name(run) for run, *_ in same), most=12), "Cause": cause, "Rows": rows}
        for (cause, rows), same in group(counts, lambda count: count[1:]).items()
        if rows
    ]
    sized = group((run for run in corpora if "splits" in run.facts), lambda run: run.subject)
    sizes = [row for jobs in sized.values() for row in _sizes(jobs)]
    # Tasks often share a treebank.
    sentences = [
        {"Corpus": listed((name for name, _ in same), most=2), "Sentence": text}
        for text, same in group(samples, lambda pair: pair[1]).items()
    ]
    return [
        Table(name, caption, rows, folded=len(rows) > MOST_OPEN_ROWS)
        for name, caption, rows in [
            ("corpora", "The size of each corpus.", sizes),
            (
                "dropped",
                "Rows that were dropped or removed, by cause, in each of the data or models named.",
                dropped,
            ),
            ("samples", "Sample sentences from each corpus.", sentences),
        ]
        if rows
    ]


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def _name(run: Run) -> str:
    return f"{run.name} (generated)" if run.facts.get("generated") else run.name


def _sizes(jobs: list[Run]) -> list[dict[str, Any]]:
    """Of one corpus: a row for each way it was tokenized, or else one for its text."""
    tokenized = [run for run in jobs if "tokens" in run.facts["splits"].get("train", {})]
    is_generated = any(run.facts.get("generated") for run in jobs)
    return [
        {"Corpus": run.name + " (generated)" * is_generated}
        | {
            f"{split.capitalize()} examples": size.get("sentences", size.get("rows"))
            for split in ("train", "dev", "test")
            if (size := run.facts["splits"].get(split))
        }
        | {"Train tokens": run.facts["splits"].get("train", {}).get("tokens")}
        | {"Vocabulary": run.facts.get("vocab_size")}
        for run in distinct(tokenized or jobs)
    ]
