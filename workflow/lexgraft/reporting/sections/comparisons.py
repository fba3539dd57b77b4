"""Each ranking in words, as a figure and as a table, and many rankings in one overview."""

from collections import Counter
from typing import Any

from lexgraft.reporting.blocks import Block, Figure, Heading, Table, Text
from lexgraft.reporting.canvas import render
from lexgraft.reporting.cautions import mixed_conditions
from lexgraft.reporting.findings import Findings
from lexgraft.reporting.plots import plot_ranking, plot_scores
from lexgraft.reporting.rankings import OTHER_LABELS, Ranking, Standing
from lexgraft.reporting.results import Number, Results, Run, System, group, mean
from lexgraft.reporting.wording import (
    capital,
    listed,
    metric_name,
    show,
    show_interval,
    show_p,
    subject,
)

SAID_OTHERWISE = ("loss", "converged", "graft_failed")
"""Beside a score these would repeat it, or a note."""
ON_ANY_SPLIT = (
    "best_layer",
    "passes",
    "graft_agreement",
    "graft_meaning",
    "code_length",
    "compression",
)


def comparison_blocks(
    results: Results, rankings: list[Ranking], opens_page: bool = True
) -> list[Block]:
    # Probes by layer are many, and their heat maps say more.
    mapped = {number.run for number in results.numbers if number.layer is not None}
    drawn = [one for one in rankings if not mapped.intersection(_runs(one))]
    alone = group((one for one in drawn if len(one.standings) == 1), _axis)
    blocks: list[Block] = [_lone_scores(same) for same in alone.values()]
    for ranking in rankings:
        findings = Findings(ranking, results.finals)
        blocks.append(Heading(ranking.title, findings.headline(), opens_page=opens_page))
        blocks += _blocks(findings, ranking in drawn and len(ranking.standings) > 1)
    return blocks


def _runs(ranking: Ranking) -> list[Run]:
    return [number.run for one in ranking.standings for number in one.numbers]


def _axis(ranking: Ranking) -> tuple[str | None, str | None]:
    """All fractions fit one axis. Any other metric needs its own."""
    is_fraction = ranking.direction > 0 and 0 <= ranking.standings[0].estimate.mean <= 1
    return ranking.scale.split, None if is_fraction else ranking.scale.metric


def _lone_scores(rankings: list[Ranking]) -> Figure:
    """Scores that have no rival share a figure, in the study's order."""
    split, metric = _axis(rankings[0])
    rows = [(f"{one.standings[0].system.name}\n{one.title}", one.standings[0]) for one in rankings]
    axes, key = plot_scores(rows, f"{capital(str(split))} {metric_name(metric or 'score')}")
    axes.set_xlim(0, 1.1 * axes.get_xlim()[1] if metric else 1)
    caption = f"Scores that have no rival. Rows differ in data or metric, and are not ranked. {key}"
    return render(axes, f"{rankings[0].scale.family}-{metric or 'scores'}", caption)


def _blocks(findings: Findings, with_figure: bool) -> list[Block]:
    ranking, scale = findings.ranking, findings.ranking.scale
    name = f"{scale.family}-{ranking.title}"
    blocks: list[Block] = [Text(" ".join(details))] if (details := findings.details()) else []
    blocks += [Text(caution, is_caution=True) for caution in mixed_conditions(_runs(ranking))]
    metric = f"{capital(str(scale.split))} {metric_name(scale.metric)}"
    what = f"{metric} on {subject(scale.task, scale.language)}"
    if with_figure:
        hint = {1: " (higher is better)", -1: " (lower is better)", 0: ""}[ranking.direction]
        axes, key = plot_ranking(ranking.shown, what + hint)
        blocks.append(render(axes, name, f"{what}. {key}"))
    return [*blocks, _table(findings, name, what)]


def _table(findings: Findings, name: str, what: str) -> Table:
    ranking = findings.ranking
    rows, shown = [], []
    flags = {one: findings.flags(one) for one in ranking.standings}
    first, *rest = [flags[one] for one in flags if one.system.condition == "model"] or [[]]
    common = [flag for flag in first if rest and all(flag in other for other in rest)]
    for one in ranking.shown:
        others = _other_metrics(findings, one)
        rows.append(_exact(one, ranking.scale.metric) | {"Notes": "; ".join(flags[one])} | others)
        notes = "; ".join(flag for flag in flags[one] if flag not in common)
        # Under the name, where a table too wide for the screen cannot hide it.
        model = f"{one.system.name}\n({notes})" if notes else one.system.name
        shown.append({"Model": model} | _rounded(one, ranking) | others)
    seeds, baseline = _shared(shown, "Seeds"), _shared(shown, "Baseline")
    over = "a single sample" if seeds == 1 else f"means over {seeds or 'the'} seeds"
    caption = f"{what}: {over}."
    if any(one.baseline for one in ranking.standings):
        is_one = len({one.baseline for one in ranking.standings} - {None}) == 1
        against = "the baseline" if is_one else "each row's own baseline"
        against += f", {baseline}" if baseline else ""
        caption += f" Differences are from {against}{'' if seeds == 1 else ', paired by seed'}."
    if any(row["p"] for row in shown):
        caption += " Holm's method corrects p."
    if common:
        caption += f" Of every model: {'; '.join(common)}."
    return Table(name, caption, rows, shown)


def _shared(rows: list[dict[str, Any]], column: str) -> Any:
    """Take out a column that has one value, and return that for the caption."""
    values = {row[column] for row in rows} - {None}
    if len(values) != 1:
        return None
    for row in rows:
        del row[column]
    return values.pop()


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


def _rounded(one: Standing, ranking: Ranking) -> dict[str, Any]:
    like = abs(ranking.contenders[0].estimate.mean)
    difference = one.difference
    interval = difference and show_interval(difference, like)
    change = difference and show(difference.mean, like, sign=True)
    return {
        "Seeds": one.estimate.count,
        capital(metric_name(ranking.scale.metric)): show(one.estimate.mean, like),
        "95% interval": show_interval(one.estimate, like),
        "Baseline": one.baseline and _short_name(one.baseline.system, one.system, ranking),
        "Difference": f"{change} ({interval})" if interval else change,
        "p": show_p(one.p),
    }


def _short_name(baseline: System, of: System, ranking: Ranking) -> str:
    if baseline.condition != "model" and {*baseline.parts} <= {*of.parts}:
        return baseline.condition
    roles = [one.system.role for one in ranking.standings]
    return baseline.role if baseline.role and roles.count(baseline.role) == 1 else baseline.name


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


MOST_FINDINGS = 4
"""With more rankings than this, the overview speaks for them at the top of the page."""


def overview_blocks(rankings: list[Ranking]) -> list[Block]:
    if len(rankings) <= MOST_FINDINGS:
        return []
    scores = [(ranking.title, one) for ranking in rankings for one in ranking.standings]
    scores.sort(key=lambda pair: pair[1].system.is_control)
    cells = [{"Task": title, "Model": one.system.name} for title, one in scores]
    # The longer side runs down the page.
    is_wide = len({cell["Model"] for cell in cells}) > len(rankings)
    down, across = ("Model", "Task") if is_wide else ("Task", "Model")
    rows: dict[str, dict[str, Any]] = {}
    blank = dict.fromkeys(cell[across] for cell in cells)
    for cell, (_, one) in zip(cells, scores, strict=True):
        rows.setdefault(cell[down], {down: cell[down]} | blank)[cell[across]] = one.estimate.mean
    caption = "Every model on every task, as means over seeds. Compare within a task."
    table = Table(f"{rankings[0].scale.family}-overview", caption, [*rows.values()])
    return [Heading("All tasks", _finding(rankings)), table]


def _finding(rankings: list[Ranking]) -> str:
    contests = [one for one in rankings if one.direction and one.contenders[1:]]
    if not contests:
        return f"The table has the scores on {len(rankings)} tasks. None has two models to rank."
    leads = Counter(one.contenders[0].system.without("probe").name for one in contests)
    leaders = listed(f"{name} in {times}" for name, times in leads.most_common())
    sentence = f"Of {len(contests)} tasks with several models, the best mean is that of {leaders}."
    if unlike := sum(one.mixes_probes for one in contests):
        sentence += f" In {unlike}, the models' probes are of different entries of the config."
    if clear := sum(not one.close_to_leader() for one in contests):
        return f"{sentence} The lead is significant in {clear}, each task tested on its own."
    return f"{sentence} The seeds do not tell any lead from chance, so no winner is claimed."
