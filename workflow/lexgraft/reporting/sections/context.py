"""The context probe by offset, and how it goes with language modelling in a new language."""

import math
from collections.abc import Iterator

from lexgraft.reporting.blocks import Block, Heading, Table
from lexgraft.reporting.canvas import render
from lexgraft.reporting.curves import BANDS, curve
from lexgraft.reporting.plots import plot_curves, plot_points
from lexgraft.reporting.rankings import Ranking
from lexgraft.reporting.results import Number, Results, System, by_system, group, mean
from lexgraft.reporting.statistics import correlations
from lexgraft.reporting.wording import capital, metric_name, show, show_p

FEWEST_ENCODERS = 3
SCORE = "Context score"

Points = dict[str, tuple[float, float]]


def context_blocks(results: Results, rankings: list[Ranking]) -> list[Block]:
    numbers = [
        number
        for number in results.numbers
        if number.offset is not None
        and (number.metric, number.split, number.step) == ("accuracy", "test", None)
        and number.system.condition == "model"
    ]
    probes = group(numbers, lambda n: (n.system.get("probe"), n.run.objective))
    blocks: list[Block] = []
    for (probe, objective), same in probes.items():
        title = f"{probe}, {objective} encoders" if objective else probe
        systems = group(same, lambda number: number.system.without("probe"))
        blocks += _by_offset(title, systems)
        for ranking in rankings:
            if ranking.scale.family == "lexicons":
                for lexicon, points in _points(systems, ranking):
                    blocks += _correlation(title, ranking, lexicon, points)
    return blocks


def _by_offset(title: str, systems: dict[System, list[Number]]) -> list[Block]:
    curves = [curve(system, same, lambda n: n.offset) for system, same in systems.items()]
    axes = plot_curves(curves, "Offset from the position read", "Test accuracy")
    offsets = sorted({offset for one in curves for offset in one.points})
    axes.set_xticks(offsets)
    axes.set_ylim(-0.03, 1.03)
    rows = [
        {"Model": one.name, SCORE: _context_score(same)}
        | {f"Offset {at}": one.points[at].mean for at in offsets if at in one.points}
        for one, same in zip(curves, systems.values(), strict=True)
    ]
    caption = "How often a linear classifier recovers the token at each offset from one vector."
    score = "The context score is the mean over all offsets but 0."
    name = f"offsets-{title}"
    figure = render(axes, name, f"{caption} {BANDS}")
    return [Heading(f"By offset: {title}"), figure, Table(name, f"{caption} {score}", rows)]


def _context_score(numbers: list[Number]) -> float:
    """The token at offset 0 is the input itself, not context."""
    return mean(number for number in numbers if number.offset)


def _points(systems: dict[System, list[Number]], ranking: Ranking) -> Iterator[tuple[str, Points]]:
    """For each way of learning the lexicon, a point per frozen encoder: context score and score."""
    probed = {
        number.run.pretraining.id: system
        for system, same in systems.items()
        for number in same
        if number.run.pretraining and not (system.get("embeddings") or system.get("finetuning"))
    }
    frozen = [
        number
        for standing in ranking.standings
        for number in standing.numbers
        if not number.run.labels.trains_encoder
    ]
    lexicons: dict[System, Points] = {}
    for system, same in by_system(frozen).items():
        encoder = same[0].run.pretraining
        if encoder and encoder.id in probed:
            lexicon = System(system.without("encoder", *dict(encoder.system.parts)).parts)
            twin = probed[encoder.id]
            lexicons.setdefault(lexicon, {})[twin.name] = _context_score(systems[twin]), mean(same)
    for lexicon, points in lexicons.items():
        finite = {name: point for name, point in points.items() if math.isfinite(sum(point))}
        if len(finite) >= FEWEST_ENCODERS:
            yield lexicon.name, finite


def _correlation(title: str, ranking: Ranking, lexicon: str, points: Points) -> list[Block]:
    x, y = zip(*points.values(), strict=True)
    r, p, rho = correlations(x, y)
    if math.isnan(r):
        return []
    metric, language = metric_name(ranking.scale.metric), ranking.scale.language
    finding = (
        f"Across {len(points)} frozen encoders, the context score and {metric} with the lexicon "
        f"{lexicon} have Pearson r = {show(r)} (p {'' if p < 0.001 else '= '}{show_p(p)}) "
        f"and Spearman ρ = {show(rho)}."
    )
    y_label = f"{capital(str(ranking.scale.split))} {metric} on {language}"
    axes = plot_points(points, f"{SCORE} (mean accuracy, offset 0 left out)", y_label)
    name = f"correlation-{title}-{lexicon}"
    caption = f"The context score against {metric} on {language}: one mean per encoder."
    rows = [{"Model": model, SCORE: a, y_label: b} for model, (a, b) in points.items()]
    return [
        Heading(f"Context against {metric} on {language}", finding),
        render(axes, name, caption),
        Table(name, caption, rows, folded=True),
    ]
