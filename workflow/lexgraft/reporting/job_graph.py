"""The study's graph of jobs, with seeds, repeats and swept settings drawn as one box."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from lexgraft.reporting.canvas import COLOURS, new_axes, wrapped
from lexgraft.reporting.metrics import is_swept
from lexgraft.reporting.results import Run, System, distinct, group

STAGES = ["corpus", "pretrain", "embed", "finetune", "swap", "probe"]
CHARACTER_WIDTH, GAP, LINE_HEIGHT = 0.068, 0.5, 0.13
"""In inches, which are also the axes' units."""

Box = tuple[str, str]


def plot_job_graph(runs: list[Run]) -> Axes:
    boxes = group(runs, _box)
    texts = {box: wrapped(f"{box[1]} ×{len(distinct(same))}", 28) for box, same in boxes.items()}
    columns = group(sorted(boxes, key=lambda box: STAGES.index(box[0])), lambda box: box[0])
    row_height = 0.12 + LINE_HEIGHT * max(text.count("\n") + 1 for text in texts.values())
    height = row_height * max(map(len, columns.values()))
    places, left = {}, 0.0
    for column in columns.values():
        longest = max(len(line) for box in column for line in texts[box].splitlines())
        width = CHARACTER_WIDTH * longest + 0.1
        for row, box in enumerate(column):
            places[box] = (left, left + width, height * (row + 0.5) / len(column))
        left += width + GAP
    axes = new_axes(left - GAP, height)
    for stage, column in columns.items():
        middle = sum(places[column[0]][:2]) / 2
        axes.text(middle, -0.1, stage, ha="center", va="bottom", weight="bold")
        starts, ends, rows = np.transpose([places[box] for box in column])
        axes.barh(rows, ends - starts, row_height - 0.06, starts, color="#e8f1f8", zorder=2)
        for box, row in zip(column, rows, strict=True):
            axes.text(middle, row, texts[box], ha="center", va="center", size=7.5, in_layout=False)
    edges = {(_box(parent), _box(run)): None for run in runs for parent in run.inputs.values()}
    lines = [_edge(places[start], places[end]) for start, end in edges if start[0] != end[0]]
    axes.add_collection(LineCollection(lines, colors=COLOURS[0], lw=0.6, alpha=0.4, zorder=1))
    axes.set(xlim=(0, left - GAP), ylim=(height, 0))
    axes.set_axis_off()
    return axes


def _box(run: Run) -> Box:
    if run.stage == "corpus":
        return run.stage, run.subject
    entries = tuple(part for part in run.system.parts if not is_swept(part[0]))
    return run.stage, System(entries).name


def _edge(start: tuple[float, float, float], end: tuple[float, float, float]) -> np.ndarray:
    """An S-curve from the right side of one box to the left side of another."""
    along = np.linspace(0, 1, 20)
    rise = along * along * (3 - 2 * along)
    x = start[1] + along * (end[0] - start[1])
    return np.column_stack([x, start[2] + rise * (end[2] - start[2])])
