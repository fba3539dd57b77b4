"""Probe scores as heat maps: layer against task, and model against task."""

from collections.abc import Callable
from dataclasses import replace

from lexgraft.reporting.blocks import Block, Figure, Heading
from lexgraft.reporting.canvas import render
from lexgraft.reporting.plots import outline_cell, plot_grid
from lexgraft.reporting.rankings import main_scores
from lexgraft.reporting.results import Number, Results, group, mean
from lexgraft.reporting.wording import capital, metric_name, subject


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
    scores = _without_needless_probes(scores)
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
