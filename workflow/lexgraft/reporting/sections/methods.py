"""Transfer methods beside the zero-shot baseline, and the ranking of source languages."""

from typing import Any

from lexgraft.reporting.blocks import Block, Heading, Table
from lexgraft.reporting.canvas import GREY, render
from lexgraft.reporting.plots import plot_bars, plot_grid, plot_scores
from lexgraft.reporting.rankings import Ranking, Standing
from lexgraft.reporting.results import PATH, Results, group
from lexgraft.reporting.source_ranking import ranked_rows, transfers, verdict
from lexgraft.reporting.statistics import ALPHA, holm, paired_difference
from lexgraft.reporting.wording import capital, metric_name, show, show_interval, show_p, subject


def method_blocks(results: Results, rankings: list[Ranking]) -> list[Block]:
    """Only where the study names a baseline, and some model used more than zero-shot does."""
    tasks = [one for one in rankings if one.scale.family == "tasks"]
    blocks: list[Block] = []
    for same in group(tasks, lambda one: one.scale._replace(supervision=None, shots=None)).values():
        same.sort(key=lambda one: (one.scale.supervision != "zero-shot", _uses(one)))
        baselines = [
            one
            for name in results.settings.baseline
            for one in _models(same[0])
            if name in map(one.system.get, PATH)
        ]
        if same[1:] and baselines and same[0].scale.supervision == "zero-shot":
            blocks += _compared(same, min(baselines, key=lambda one: len(one.system.parts)))
    return blocks


def _uses(ranking: Ranking) -> str:
    shots = ranking.scale.shots
    return f"few-shot, {shots} shots" if shots else str(ranking.scale.supervision)


def _models(ranking: Ranking) -> list[Standing]:
    return [one for one in ranking.standings if one.system.condition == "model"]


def _compared(rankings: list[Ranking], baseline: Standing) -> list[Block]:
    scale = rankings[0].scale
    listed = [(_uses(ranking), one) for ranking in rankings for one in _models(ranking)]
    gains = [paired_difference(one.samples, baseline.samples) for _, one in listed]
    corrected = holm([gain.p if gain else float("nan") for gain in gains])
    rows: list[dict[str, Any]] = []
    shown: list[dict[str, Any]] = []
    for (uses, one), gain, p in zip(listed, gains, corrected, strict=True):
        rows.append({"Uses": uses, "Model": one.system.name, "Mean": one.estimate.mean})
        shown.append(dict(rows[-1]))
        if gain and one is not baseline:
            effect = "not shown to help" if not p < ALPHA else "helps" if gain.mean > 0 else "hurts"
            change = {"Difference": show(gain.mean, sign=True), "95% interval": show_interval(gain)}
            shown[-1] |= change | {"p": show_p(p), "Verdict": effect}
            rows[-1] |= {"Difference": gain.mean, "Low": gain.low, "High": gain.high}
            rows[-1] |= {"Raw p": gain.p, "Holm p": p, "Verdict": effect}
    what = subject(scale.task, scale.language)
    metric = f"{capital(str(scale.split))} {metric_name(scale.metric)}"
    named = [(one.system.name + f" ({u})" * (u != "zero-shot"), one) for u, one in listed]
    axes, key = plot_scores(named, metric)
    axes.axvline(baseline.estimate.mean, color=GREY, linestyle="--", linewidth=0.8, zorder=1)
    for row in range(1, len(listed)):
        if listed[row][0] != listed[row - 1][0]:
            axes.axhline(row - 0.5, color="black", linewidth=0.6)
    caption = (
        f"{metric} on {what}, against {baseline.system.name}. Groups differ in what they use of "
        "this language, so they are not ranked against each other."
    )
    tests = " Differences are paired by seed, and Holm's method corrects p over the whole table."
    return [
        Heading(f"Against zero-shot: {what}"),
        render(axes, f"methods-{what}", f"{caption} {key}"),
        Table(f"methods-{what}", caption + tests, rows, shown),
    ]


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
