"""Scores as curves over swept numbers, revisions and kept checkpoints."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lexgraft.reporting.blocks import Block, Figure
from lexgraft.reporting.canvas import render
from lexgraft.reporting.curves import BANDS, curve
from lexgraft.reporting.plots import plot_curves, tick_values
from lexgraft.reporting.rankings import Scale, main_scores, scale_of
from lexgraft.reporting.results import MODEL_CONDITIONS, Number, Results, by_system, group
from lexgraft.reporting.wording import capital, metric_name, subject

REVISION = "pretrain.revision"
"""The one setting whose text values are in order: that of the config."""


def sweep_blocks(results: Results) -> list[Block]:
    numbers = [n for n in results.numbers if n.system.condition in MODEL_CONDITIONS]
    # A curve over shots runs from zero-shot to few-shot, which share no ranking.
    scales = group(
        main_scores(number for number in numbers if number.is_final),
        lambda number: scale_of(number)._replace(supervision=None, shots=None),
    )
    figures = [figure for scale, same in scales.items() for figure in _sweeps(scale, same)]
    kept = main_scores(
        number
        for number in numbers
        if number.run.stage == "probe" and (number.layer, number.offset) == (None, None)
    )
    for scale, same in group(kept, scale_of).items():
        if any(number.step is not None for number in same):
            figures.append(_checkpoints(scale, _at_steps(same)))
    return [*figures]


def _at_steps(numbers: list[Number]) -> list[Number]:
    """The probes of kept checkpoints, and of their finished encoders at the whole budget."""
    kept = [number for number in numbers if number.step is not None]
    ends = [
        replace(number, step=number.run.pretraining.manifest["settings"]["tokens"])
        for number in numbers
        if number.step is None
        and number.run.pretraining
        and any(number.system == other.system for other in kept)
    ]
    return kept + ends


def _sweeps(scale: Scale, numbers: list[Number]) -> Iterator[Figure]:
    for label in {label: None for system in by_system(numbers) for label in system.swept}:
        swept = [number for number in numbers if _has_a_place(label, number.system.get(label))]
        values = list(dict.fromkeys(number.system.get(label) for number in swept))
        if len(values) > 1:
            yield _sweep(scale, swept, label, values)


def _has_a_place(label: str, value: Any) -> bool:
    return type(value) in (int, float) or (label == REVISION and value is not None)


def _sweep(scale: Scale, numbers: list[Number], label: str, values: list[Any]) -> Figure:
    places = {value: index if label == REVISION else value for index, value in enumerate(values)}
    curves = [
        curve(system, same, lambda number: places[number.system.get(label)])
        for system, same in group(numbers, lambda number: number.system.without(label)).items()
    ]
    axes = plot_curves(curves, label, _y_label(scale))
    if label == REVISION:
        axes.set_xticks(range(len(values)), values, rotation=40, ha="right")
    else:
        tick_values(axes, values)
    what = subject(scale.task, scale.language)
    caption = f"{_y_label(scale)} on {what} against {label}, as means over seeds. {BANDS}"
    return render(axes, f"sweep-{label}-{what}-{scale.metric}", caption)


def _checkpoints(scale: Scale, numbers: list[Number]) -> Figure:
    curves = [curve(system, same, lambda n: n.step) for system, same in by_system(numbers).items()]
    axes = plot_curves(curves, "Pretraining tokens", _y_label(scale))
    what = subject(scale.task, scale.language)
    caption = f"Probes of kept checkpoints on {what}, each at its layer chosen on dev. {BANDS}"
    return render(axes, f"checkpoints-{what}-{scale.metric}", caption)


def _y_label(scale: Scale) -> str:
    return f"{capital(str(scale.split))} {metric_name(scale.metric)}"
