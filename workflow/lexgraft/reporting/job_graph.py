"""The study's graph of jobs as a staircase, so that no edge passes behind a box."""

from matplotlib.axes import Axes

from lexgraft.reporting.canvas import COLOURS, new_axes
from lexgraft.reporting.results import Run, System, distinct, group
from lexgraft.reporting.wording import count

STAGES = ["corpus", "pretrain", "embed", "finetune", "swap", "probe"]
MOST_BOXES = 45
"""Beyond this, a box stands for a whole stage."""
INDENT, ROW_HEIGHT = 0.11, 0.22

Box = tuple[str, str]


def plot_job_graph(runs: list[Run]) -> Axes:
    """A line runs down from each box, with a dot in the row of each box that reads it."""
    box_of = {run: _entry(run) for run in sorted(runs, key=lambda run: STAGES.index(run.stage))}
    if len({*box_of.values()}) > MOST_BOXES:
        box_of = {run: (run.stage, "") for run in box_of}
    boxes = group(box_of, lambda run: box_of[run])
    rows = {box: row for row, box in enumerate(boxes)}
    edges = {(rows[box_of[up]], rows[box_of[run]]) for run in runs for up in run.inputs.values()}
    edges = {(source, reader) for source, reader in edges if source < reader}
    axes = new_axes(INDENT * len(boxes), ROW_HEIGHT * len(boxes))
    for row, ((stage, name), same) in enumerate(boxes.items()):
        colour = COLOURS[STAGES.index(stage)]
        if readers := sorted(reader for source, reader in edges if source == row):
            x, y = [row] * (len(readers) + 1), [row, *readers]
            axes.plot(x, y, "o-", color=colour, markevery=slice(1, None), markersize=3.5, lw=1)
        first = min((source for source, reader in edges if reader == row), default=row)
        axes.plot([first, row], [row, row], color="#c8c8c8", linewidth=0.7, zorder=1)
        text = f"{stage}  {name}".strip() + f"  ({count(len(distinct(same)), 'job')})"
        frame = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": colour}
        axes.text(row - 0.2, row, text, va="center", size=7.5, bbox=frame)
    axes.set(xlim=(-0.5, len(boxes) - 0.5), ylim=(len(boxes) - 0.5, -0.5))
    axes.set_axis_off()
    return axes


def _entry(run: Run) -> Box:
    """All the seeds, repeats and swept settings of an entry share a box."""
    if run.stage == "corpus":
        return run.stage, run.subject
    return run.stage, System(run.system.without(*run.system.swept).parts).name
