"""Each ranking in words, as a figure and as a table."""

from typing import Any

from lexgraft.reporting.blocks import Block, Heading, Table, Text
from lexgraft.reporting.canvas import render
from lexgraft.reporting.cautions import mixed_conditions
from lexgraft.reporting.findings import Findings
from lexgraft.reporting.plots import plot_ranking
from lexgraft.reporting.rankings import OTHER_LABELS, Ranking, Standing
from lexgraft.reporting.results import Number, Results, group, mean
from lexgraft.reporting.wording import (
    capital,
    metric_name,
    show,
    show_interval,
    show_p,
    subject,
)

SAID_OTHERWISE = ("loss", "converged", "graft_failed")
"""Beside a score these would repeat it, or a note."""
ON_ANY_SPLIT = ("best_layer", "passes", "graft_agreement")


def comparison_blocks(results: Results, rankings: list[Ranking]) -> list[Block]:
    return [block for ranking in rankings for block in _blocks(results, ranking)]


def _blocks(results: Results, ranking: Ranking) -> list[Block]:
    scale, findings = ranking.scale, Findings(ranking, results.finals)
    name = f"{scale.family}-{ranking.title}"
    runs = [number.run for one in ranking.standings for number in one.numbers]
    blocks: list[Block] = [Heading(ranking.title, findings.headline())]
    blocks += [Text(" ".join(details))] if (details := findings.details()) else []
    blocks += [Text(caution, is_caution=True) for caution in mixed_conditions(runs)]
    metric = f"{capital(str(scale.split))} {metric_name(scale.metric)}"
    what = f"{metric} on {subject(scale.task, scale.language)}"
    # Probes are many, and their heat maps say more.
    if len(ranking.standings) > 1 and scale.family != "probes":
        hint = {1: " (higher is better)", -1: " (lower is better)", 0: ""}[ranking.direction]
        caption = (
            f"{what}. Dots are means, diamonds controls and ticks single seeds. Bars are 95% "
            "intervals, drawn from three seeds on; a dashed line is a baseline."
        )
        blocks.append(render(plot_ranking(ranking.standings, metric + hint), name, caption))
    return [*blocks, _table(findings, name, what)]


def _table(findings: Findings, name: str, what: str) -> Table:
    ranking = findings.ranking
    baselines = {one.baseline.system.name for one in ranking.standings if one.baseline}
    rows, shown = [], []
    for one in ranking.standings:
        rest = {**_other_metrics(findings, one), "Notes": "; ".join(findings.flags(one))}
        rows.append(_exact(one, ranking.scale.metric) | rest)
        shown.append(_rounded(one, ranking, names_baseline=len(baselines) > 1) | rest)
    # Notes come last, whichever row first has another metric.
    titles = sorted({title: None for row in shown for title in row}, key=lambda t: t == "Notes")
    shown = [{title: row.get(title) for title in titles} for row in shown]
    caption = f"{what}: means over seeds."
    if baselines:
        baseline = "each row's baseline" if len(baselines) > 1 else baselines.pop()
        caption += f" Differences are from {baseline}, paired by seed; p is corrected by Holm."
    return Table(name, caption, rows, shown)


def _exact(one: Standing, metric: str) -> dict[str, Any]:
    difference = one.difference
    return {
        "Model": one.system.name,
        "Metric": metric,
        "Seeds": one.estimate.count,
        "Mean": one.estimate.mean,
        "Low": one.estimate.low,
        "High": one.estimate.high,
        "Baseline": one.baseline and one.baseline.system.name,
        "Difference": difference and difference.mean,
        "Difference low": difference and difference.low,
        "Difference high": difference and difference.high,
        "Raw p": difference and difference.p,
        "Holm p": one.p,
    }


def _rounded(one: Standing, ranking: Ranking, names_baseline: bool) -> dict[str, Any]:
    like = max(abs(other.estimate.mean) for other in ranking.standings)
    difference, baseline = one.difference, one.baseline if names_baseline else None
    interval = difference and show_interval(difference, like)
    change = difference and show(difference.mean, like, sign=True)
    return {
        "Model": one.system.name,
        "Seeds": one.estimate.count,
        capital(metric_name(ranking.scale.metric)): show(one.estimate.mean, like),
        "95% interval": show_interval(one.estimate, like),
        "Baseline": baseline and _short_name(baseline, one),
        "Difference": f"{change} ({interval})" if interval else change,
        "p": show_p(one.p),
    }


def _short_name(baseline: Standing, of: Standing) -> str:
    is_own_control = {*baseline.system.parts} <= {*of.system.parts}
    return (is_own_control and baseline.system.role) or baseline.system.name


def _other_metrics(findings: Findings, one: Standing) -> dict[str, Any]:
    """Whatever else the same jobs measured on the same data."""
    scale, condition = findings.ranking.scale, one.system.condition
    numbers = [
        number
        for run in dict.fromkeys(score.run for score in one.numbers)
        for number in findings.finals[run]
        if (number.task, number.language) == (scale.task, scale.language)
        and (number.split == scale.split or number.metric in ON_ANY_SPLIT)
        and number.metric not in SAID_OTHERWISE
    ]
    own = [n for n in numbers if n.system.condition == condition and n.metric != scale.metric]
    cells = {
        capital(metric_name(metric)): _layers(same) if metric == "best_layer" else mean(same)
        for metric, same in group(own, lambda number: number.metric).items()
    }
    control = [n for n in numbers if (n.system.condition, n.metric) == (OTHER_LABELS, scale.metric)]
    return cells | ({"Control task": mean(control)} if control and condition == "model" else {})


def _layers(numbers: list[Number]) -> str:
    return ", ".join(str(layer) for layer in sorted({int(number.value) for number in numbers}))
