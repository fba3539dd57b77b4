"""The gap between languages in each layer and on a map, before fine-tuning and after."""

from typing import Any

import pandas as pd

from lexgraft.reporting.blocks import Block, Figure, Table
from lexgraft.reporting.canvas import COLOURS, MARKERS, new_axes, render
from lexgraft.reporting.results import Number, Results, Run, group, mean

MEASURES = {"cka": "CKA", "retrieval": "Retrieval", "shift": "Shift"}
TIMES = {"before": "before", "model": "after"}
MOST_MAPS = 12


def gap_blocks(results: Results) -> list[Block]:
    numbers = [number for number in results.numbers if number.run.labels.compared_with]
    if not numbers:
        return []
    places = group(numbers, lambda n: (n.run.system, n.task, n.language, n.layer))
    caption = (
        "Mean states of parallel sentences, as means over seeds. A higher CKA and retrieval "
        "accuracy mean a smaller gap. Shift is the distance between the two languages' means, in "
        "units of their spread."
    )
    models = group(numbers, lambda number: (number.run.system, number.task))
    maps = [_map(same[0].run) for same in list(models.values())[:MOST_MAPS]]
    return [Table("gap", caption, [_row(same) for same in places.values()]), *maps]


def _row(numbers: list[Number]) -> dict[str, Any]:
    first = numbers[0]
    cells = group(numbers, lambda number: (number.metric, number.system.condition))
    return {
        "Model": first.run.system.name,
        "Languages": f"{first.language} and {first.run.labels.compared_with}",
        "Layer": first.layer,
    } | {
        f"{name} {time}": mean(cells[metric, condition])
        for metric, name in MEASURES.items()
        for condition, time in TIMES.items()
    }


def _map(run: Run) -> Figure:
    points = pd.read_parquet(run.folder / "map.parquet")
    left = new_axes(2.6, 2.6)
    right = left.figure.add_axes((1.12, 0, 1, 1), sharex=left, sharey=left)
    for axes, (condition, time) in zip((left, right), TIMES.items(), strict=True):
        languages = points[points.condition == condition].groupby("language", sort=False)
        for index, (language, own) in enumerate(languages):
            colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
            axes.plot(own.x, own.y, marker, color=colour, ms=2.5, alpha=0.6, label=language)
        axes.set(title=f"{time.capitalize()} fine-tuning", xlabel="First component")
    left.set_ylabel("Second component")
    right.tick_params(labelleft=False)
    right.legend(loc="upper left", bbox_to_anchor=(1.02, 1.03), markerscale=2)
    caption = (
        f"{run.system.name}, on its first seed: each sentence's mean state in the last layer. "
        "Each panel has its own principal components, in units of its whole spread."
    )
    return render(left, f"gap-{run.system.name}-{run.labels.task}", caption)
