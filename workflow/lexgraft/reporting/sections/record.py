"""How the study was run, and every number that it gave."""

from typing import Any

from matplotlib.axes import Axes

from lexgraft.reporting.blocks import Block, Table, Text
from lexgraft.reporting.canvas import COLOURS, new_axes, render
from lexgraft.reporting.plots import plot_bars
from lexgraft.reporting.results import Number, Results, Run, distinct, group, mean, samples
from lexgraft.reporting.wording import count, listed, metric_name, subject


def cost_blocks(results: Results) -> list[Block]:
    jobs = sorted(distinct(results.runs), key=lambda run: STAGES.index(run.stage))
    if not jobs:
        return []
    rows = [_cost(stage, same) for stage, same in group(jobs, lambda run: run.stage).items()]
    minutes = {row["Stage"]: row["Minutes"] for row in rows}
    versions = sorted({pair for run in jobs for pair in run.manifest["packages"].items()})
    packages = [{"Package": package, "Version": version} for package, version in versions]
    caption = "Wall time by stage, counting jobs reused from earlier runs or other studies."
    graph = "The graph of jobs. The dots in a box's row mark the boxes that it reads from."
    blocks: list[Block] = [
        Text(f"{count(len(jobs), 'job')} took {sum(minutes.values()):,.1f} minutes in all."),
        render(plot_bars(minutes, "Minutes, summed over jobs", "Stage"), "cost", caption),
        Table("cost", caption, rows),
        render(plot_job_graph(results.runs), "jobs", graph),
    ]
    blocks += _accepted(jobs)
    return blocks + [Table("packages", "Package versions.", packages, folded=True)] * bool(packages)


def number_blocks(results: Results) -> list[Block]:
    """Nothing here knows a metric or a condition, so none is ever left off the page."""
    numbers = [number for number in results.numbers if number.step is None]
    blocks: list[Block] = []
    for stage, same in group((n for n in numbers if n.is_final), lambda n: n.run.stage).items():
        caption = f"All final numbers of the {stage} stage, as means over seeds."
        blocks.append(Table(f"all-{stage}", caption, _pivot(same, "metric"), folded=True))
    for axis in ("layer", "offset"):
        if along := [number for number in numbers if getattr(number, axis) is not None]:
            caption = f"All numbers by {axis}, as means over seeds."
            blocks.append(Table(f"all-{axis}s", caption, _pivot(along, axis), folded=True))
    return blocks


def _accepted(jobs: list[Run]) -> list[Block]:
    rows = [
        {
            "Job": run.id,
            "Computed": run.manifest["finished"][:10],
            "Accepted": accepted["finished"][:10],
            "Code edited since": listed(accepted["edited"]),
        }
        for run in jobs
        if (accepted := run.manifest.get("accepted"))
    ]
    caption = "Jobs that earlier code computed, and `lexgraft accept` kept."
    return [Table("accepted", caption, rows, folded=True)] if rows else []


def _cost(stage: str, jobs: list[Run]) -> dict[str, Any]:
    seconds = [run.manifest["seconds"] for run in jobs]
    return {
        "Stage": stage,
        "Jobs": len(jobs),
        "Minutes": sum(seconds) / 60,
        "Longest job, minutes": max(seconds) / 60,
        "Device": listed(filter(None, (run.manifest.get("device") for run in jobs))),
        "Precision": listed(filter(None, (run.manifest.get("precision") for run in jobs))),
    }


def _pivot(numbers: list[Number], axis: str) -> list[dict[str, Any]]:
    """A column for each value of `axis`, and a row for each combination of the other keys."""

    def keys(number: Number) -> tuple[tuple[str, Any], ...]:
        cells = {
            "Model": number.system.name or number.run.name,
            "Data": subject(number.task, number.language),
            "Split": number.split,
            "Shots": number.shots,
            "Layer": number.layer,
            "Offset": number.offset,
            "Metric": metric_name(number.metric),
        }
        return tuple(cell for cell in cells.items() if cell[0].lower() != axis)

    def title(number: Number) -> str:
        value = getattr(number, axis)
        return metric_name(value) if axis == "metric" else f"{axis} {value}"

    return [
        dict(key)
        | {"Seeds": len(samples(row))}
        | {name: mean(same) for name, same in group(row, title).items()}
        for key, row in group(numbers, keys).items()
    ]


STAGES = ["corpus", "pretrain", "embed", "finetune", "swap", "probe", "export"]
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
    return run.stage, run.system.without(*run.system.swept).plain.name
