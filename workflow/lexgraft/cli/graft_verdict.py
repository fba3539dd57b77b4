"""How well a graft went, in a few lines."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow.parquet as pq

from lexgraft.spec.work import read_facts


def verdict(alignment: Path, graft: Path) -> list[str]:
    """From the artifacts of the two jobs."""
    words = read_facts(alignment)
    evidence = _counted(words["evidence"])
    lines = [f"Learned from {evidence}. It has {read_facts(graft)['vocab_size']:,} tokens."]
    if dropped := _counted(words.get("dropped", {})):
        lines.append(f"Left out: {dropped}.")
    if not words["held_out"]:
        return [
            *lines,
            "Meaning was not checked: that takes 400 sentence pairs or word-list entries, "
            "of which 20 are not short.",
        ]
    rows = pq.ParquetFile(graft / "metrics.parquet").read().to_pylist()
    scores = {(row["metric"], row["condition"]): row for row in rows}

    def score(metric: str, condition: str = "model") -> float:
        return float(scores[metric, condition]["value"])

    lines.append(
        f"On {scores['meaning', 'model']['n']} held-out {words['held_out']}, its vectors match the "
        f"original's by {score('meaning'):.2f} (no swap: {score('meaning', 'no-swap'):.2f}), and "
        f"find {score('translations_found'):.0%} of the translations "
        f"(no swap: {score('translations_found', 'no-swap'):.0%})."
    )
    if abs(score("gain")) <= score("gain_margin"):
        return [
            *lines,
            "That is no clear gain over the original model. More sentence pairs help most.",
        ]
    if score("gain") < 0:
        return [*lines, "The graft FAILED: the original model reads this language better."]
    return [*lines, "The graft carries meaning. Score it on your own task before you rely on it."]


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
