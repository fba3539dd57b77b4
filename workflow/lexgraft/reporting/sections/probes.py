"""Probe scores by layer, model and offset, and how context goes with language modelling."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from lexgraft.reporting.blocks import Block, Figure, Heading, Table
from lexgraft.reporting.canvas import render
from lexgraft.reporting.plots import BANDS, curve, outline_cell, plot_curves, plot_grid, plot_points
from lexgraft.reporting.rankings import Ranking, main_scores
from lexgraft.reporting.results import Number, Results, System, by_system, group, mean
from lexgraft.reporting.statistics import correlations
from lexgraft.reporting.wording import capital, metric_name, show, show_p, subject


def layer_blocks(results: Results) -> list[Block]:
    scores = main_scores(
        number
        for number in results.numbers
        if number.run.stage == "probe"
        and number.layer is not None
        and (number.step, number.offset, number.system.condition) == (None, None, "model")
    )
    if not scores:
        return []
    scores = sorted(_without_needless_probes(scores), key=lambda number: number.system.place)
    by_model, by_task = group(scores, _model), group(scores, lambda n: (_task(n), n.test_set))
    # Whichever way round gives fewer maps: a model's tasks, or a task's models.
    if len(by_model) <= len(by_task):
        maps = [_heat_map(results, name, same, "Task", _task) for name, same in by_model.items()]
    else:
        maps = [_heat_map(results, _task(s[0]), s, "Model", _model) for s in by_task.values()]
    return [Heading("By layer"), *maps, *_matrix(results, scores)]


def _without_needless_probes(scores: list[Number]) -> list[Number]:
    """Entries that probe a model for different tasks share its map."""
    cells = group(scores, lambda n: (n.system.without("probe"), n.task, n.language))
    if any(len({number.system for number in same}) > 1 for same in cells.values()):
        return scores
    return [replace(number, system=number.system.without("probe")) for number in scores]


def _matrix(results: Results, scores: list[Number]) -> list[Block]:
    """Each model's score on each task, at the layer chosen on dev."""
    finals = [
        replace(final, system=first.system)
        for first, *_ in group(scores, lambda n: (n.run, n.task, n.language)).values()
        for final in results.finals.get(first.run, [])
        if (final.split, _task(final), final.system.condition)
        == (first.split, _task(first), "model")
    ]
    models, rows = list(group(finals, _model)), group(finals, _task)
    if len(models) < 2 or len(rows) < 2:
        return []
    cells = {
        task: {model: mean(same) for model, same in group(row, _model).items()}
        for task, row in rows.items()
    }
    axes = plot_grid(cells, models, ("Model", "Probing task", "Within its row"), by_row=True)
    caption = "Each model's score at its layer chosen on dev, as means over seeds."
    return [Heading("By model"), render(axes, "probes-by-model", caption)]


def _model(number: Number) -> str:
    return number.system.name


def _task(number: Number) -> str:
    return f"{subject(number.task, number.language)} ({metric_name(number.metric)})"


def _heat_map(
    results: Results, title: str, scores: list[Number], kind: str, row_of: Callable[[Number], str]
) -> Figure:
    rows = group(scores, row_of)
    layers = sorted({number.layer or 0 for number in scores})
    cells = {
        name: {layer: mean(same) for layer, same in group(row, lambda n: n.layer).items()}
        for name, row in rows.items()
    }
    by_row = kind == "Task"
    score = f"{capital(str(scores[0].split))} score"
    labels = ("Layer (0 is the embeddings)", kind, "Within its row" if by_row else score)
    axes = plot_grid(cells, layers, labels, by_row)
    axes.set_title(title, loc="left", size=9)
    for index, row in enumerate(rows.values()):
        for layer in _chosen_layers(results, row) & {*layers}:
            outline_cell(axes, index, layers.index(layer))
    caption = (
        f"{score}s by layer for {title}, as means over seeds. A frame marks a layer chosen on dev, "
        "which need not be the best on test; seeds may choose different ones."
    )
    return render(axes, f"layers-{title}", caption)


def _chosen_layers(results: Results, scores: list[Number]) -> set[int]:
    return {
        int(number.value)
        for run, task, language in {(n.run, n.task, n.language) for n in scores}
        for number in results.finals.get(run, [])
        if (number.metric, number.task, number.language) == ("best_layer", task, language)
        and number.system.condition == "model"
    }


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
        same.sort(key=lambda number: number.system.place)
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
            lexicon = system.without("encoder", *dict(encoder.system.parts)).plain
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
