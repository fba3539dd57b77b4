"""The candidate source languages of each target, and how well they can be ranked unseen."""

from lexgraft.reporting.blocks import Block, Heading, Table
from lexgraft.reporting.canvas import render
from lexgraft.reporting.plots import plot_bars, plot_grid
from lexgraft.reporting.results import Results
from lexgraft.reporting.source_ranking import ranked_rows, transfers, verdict


def source_blocks(results: Results) -> list[Block]:
    if (known := transfers(results)) is None or (quality := known.quality()).empty:
        return []
    grid = known.scores.unstack("target")
    axes = plot_grid(grid.to_dict("index"), list(grid), ("Target", "Source", "Zero-shot score"))
    scored = "Zero-shot scores by source and target, as means over seeds. Compare within a column."
    judged = (
        "NDCG@3 with the target left out of fitting, for the ranker and for each feature alone. "
        "The best single feature is picked on these same scores, which favours it."
    )
    ranked = [
        {"Target": target} | row
        for target in known.features.index.unique("target")
        for row in ranked_rows(known, target)
    ]
    explained = (
        "Each target's candidates. A prediction is in standard deviations among them, and the "
        "reasons are the features that add or take the most."
    )
    bars = plot_bars(quality.mean().to_dict(), "Mean NDCG@3", "Ranked by")
    return [
        Heading("Ranking the sources", verdict(quality)),
        render(axes, "sources-scores", scored),
        render(bars, "sources-ndcg", judged),
        Table("sources-ndcg", judged, quality.reset_index(names="Target").to_dict("records")),
        Table("sources-ranked", explained, ranked, folded=True),
    ]
