"""The kinds of plot. Each returns axes for `canvas.render`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import EngFormatter, MaxNLocator

from lexgraft.reporting.canvas import COLOURS, GREY, MARKERS, new_axes, rows_height, wrapped
from lexgraft.reporting.rankings import Standing
from lexgraft.reporting.results import Number, System, by_system, group, samples
from lexgraft.reporting.statistics import MIN_SEEDS, Estimate, estimate
from lexgraft.reporting.wording import show

BANDS = "Bands are 95% intervals, drawn from three seeds on."


@dataclass(eq=False)
class Curve:
    name: str
    points: dict[float, Estimate]
    is_control: bool = False


def curve(system: System, numbers: list[Number], x: Callable[[Number], Any]) -> Curve:
    points = {at: estimate(list(samples(same).values())) for at, same in group(numbers, x).items()}
    return Curve(system.name, points, system.is_control)


def training_curves(numbers: list[Number]) -> list[Curve]:
    """One per system, and per language where a system trains on several."""
    curves = []
    for system, own in by_system(numbers).items():
        languages = group(own, lambda number: number.language)
        for language, same in languages.items():
            curves.append(curve(system, _on_common_steps(same), lambda number: number.step))
            curves[-1].name += f" on {language}" if len(languages) > 1 else ""
    return curves


def trajectory(numbers: list[Number]) -> tuple[list[int], list[float]]:
    """One run's steps and values, in order."""
    points = sorted((number.step or 0, number.value) for number in numbers)
    return [step for step, _ in points], [value for _, value in points]


def tokens_to_reach(steps: list[int], losses: list[float], target: float) -> float:
    """When the loss first falls to a target that it does reach, interpolated between scorings."""
    after = next(index for index, loss in enumerate(losses) if loss <= target)
    if after == 0:
        return steps[0]
    share = (losses[after - 1] - target) / (losses[after - 1] - losses[after])
    return steps[after - 1] + share * (steps[after] - steps[after - 1])


def _on_common_steps(numbers: list[Number]) -> list[Number]:
    """Runs are scored at slightly different token counts, and some stop early."""
    runs = {same[0]: trajectory(same) for same in group(numbers, lambda n: n.run).values()}
    shortest = min((steps for steps, _ in runs.values()), key=max)
    return [
        replace(number, step=step, value=float(value))
        for number, (steps, values) in runs.items()
        for step, value in zip(shortest, np.interp(shortest, steps, values), strict=True)
    ]


MOST_TICKS = 13
MOST_NAMED = 2 * len(COLOURS)


def plot_curves(curves: list[Curve], x_label: str, y_label: str) -> Axes:
    """Means as lines. Of very many, a spread is named and the rest are grey."""
    axes = new_axes(4.4, 2.8)
    named = _spread(curves)
    lines: dict[str, Any] = {}
    for curve in curves:
        x, points = zip(*sorted(curve.points.items()), strict=True)
        means = [point.mean for point in points]
        if curve not in named:
            others = axes.plot(x, means, color="#c8c8c8", linewidth=0.7, zorder=1)[0]
            continue
        style = _style(named.index(curve))
        style.update(markevery=1 + len(x) // 14, linestyle="--" if curve.is_control else "-")
        lines[wrapped(curve.name, 40)] = axes.plot(x, means, **style)[0]
        if all(point.count >= MIN_SEEDS for point in points):
            low, high = [point.low for point in points], [point.high for point in points]
            axes.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
    if len(named) < len(curves):
        lines[f"{len(curves) - len(named)} others"] = others
    axes.legend(lines.values(), lines.keys(), loc="upper left", bbox_to_anchor=(1.02, 1.03))
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid()
    return axes


def tick_values(axes: Axes, values: Sequence[float]) -> None:
    """Ticks at the values tried, on a log scale when they span an order of magnitude."""
    values = sorted(set(values))
    if values[0] > 0 and values[-1] >= 10 * values[0]:
        axes.set_xscale("log")
        axes.minorticks_off()
    ticks = values[:: math.ceil(len(values) / MOST_TICKS)]
    large = EngFormatter(sep="")
    axes.set_xticks(ticks, [large(tick) if tick >= 1e4 else f"{tick:g}" for tick in ticks])


def plot_points(points: dict[str, tuple[float, float]], x_label: str, y_label: str) -> Axes:
    """A scatter plot. The legend names the points, or a spread of them."""
    axes = new_axes(4.0, 2.8)
    names = sorted(points, key=lambda name: points[name][1])
    named = [names[index] for index in _evenly(len(names), MOST_NAMED)]
    marks: dict[str, Any] = {}
    for index, name in enumerate(named):
        marks[wrapped(name, 40)] = axes.plot(*points[name], ls="", ms=6, **_style(index))[0]
    if rest := [points[name] for name in names if name not in named]:
        others = axes.plot(*zip(*rest, strict=True), ".", color="#b0b0b0", zorder=1)[0]
        marks[f"{len(rest)} others"] = others
    axes.legend(marks.values(), marks.keys(), loc="upper left", bbox_to_anchor=(1.02, 1.03))
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.locator_params(axis="x", nbins=5)
    axes.grid()
    return axes


def plot_grid(
    cells: dict[str, dict[Any, float]],
    columns: list[Any],
    labels: tuple[str, str, str],
    by_row: bool = False,
) -> Axes:
    """A heat map with its values. `labels` name the columns, the rows and the colour.

    With `by_row` each row has its own colour range, for rows that share no scale.
    """
    values = np.array([[row.get(key, np.nan) for key in columns] for row in cells.values()])
    known = np.ma.masked_invalid(values)
    low, high = (known.min(1)[:, None], known.max(1)[:, None]) if by_row else (0, 1)
    names = [wrapped(name) for name in cells]
    width, height = 0.46 * max(len(columns), 5), rows_height(names)
    axes = new_axes(width, height)
    # A row of equal values has no range, and takes the middle colour.
    shades = np.ma.array(((known - low) / (high - low)).filled(0.5), mask=known.mask)
    mesh = axes.pcolormesh(shades, cmap="viridis", edgecolor="white", linewidth=0.5)
    if by_row:
        mesh.set_clim(0, 1)
    ticks = [str(column) for column in columns]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if max(map(len, ticks)) > 5 else {}
    axes.set_xticks(np.arange(len(columns)) + 0.5, ticks, **slant)
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.set(xlabel=labels[0], ylabel=labels[1], ylim=(len(names), 0))
    axes.tick_params(length=0, labeltop=len(names) > 20 and not slant)
    axes.spines[:].set_visible(False)
    bar_height = min(max(1, 0.9 / height), 2.5 / height)
    bar_axes = axes.inset_axes((1 + 0.12 / width, 1 - bar_height, 0.12 / width, bar_height))
    bar = axes.figure.colorbar(mesh, cax=bar_axes, label=labels[2], ticks=MaxNLocator(4))
    if by_row:
        bar.set_ticks([0, 1], labels=["lowest", "highest"])
    # After the colour bar, which widens the range of a map that has a single value.
    _write_values(axes, values, np.ma.filled(mesh.norm(shades), 1))
    return axes


def outline_cell(axes: Axes, row: int, column: int) -> None:
    for colour, width in [("white", 3.0), ("black", 1.4)]:
        box = Rectangle((column, row), 1, 1, fill=False, ec=colour, lw=width, clip_on=False)
        axes.add_patch(box)


def plot_bars(values: dict[str, float], x_label: str, y_label: str) -> Axes:
    axes = new_axes(4.2, rows_height(list(values)))
    axes.barh(list(values), list(values.values()), color=COLOURS[0], height=0.6)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.invert_yaxis()
    axes.grid(axis="x")
    return axes


def _write_values(axes: Axes, values: np.ndarray, lightness: np.ndarray) -> None:
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": 7, "in_layout": False}
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if lightness[row, column] < 0.55 else "black"
        axes.text(column + 0.5, row + 0.5, show(value), color=colour, **style)


def _style(index: int) -> dict[str, Any]:
    """Colour and shape both differ. Once the colours run out, markers are hollow."""
    lap, place = divmod(index, len(COLOURS))
    colour, marker = COLOURS[place], MARKERS[place - 3 * lap]
    return {"color": colour, "marker": marker, "markerfacecolor": "white" if lap else colour}


def _spread(curves: list[Curve]) -> list[Curve]:
    """As many as there are colours: two controls, and others from the highest to the lowest."""
    if len(curves) <= MOST_NAMED:
        return curves
    controls = [curve for curve in curves if curve.is_control][:2]
    rest = [curve for curve in curves if curve not in controls]
    rest.sort(key=lambda curve: -sum(p.mean for p in curve.points.values()) / len(curve.points))
    return [rest[index] for index in _evenly(len(rest), len(COLOURS) - len(controls))] + controls


def _evenly(total: int, most: int) -> list[int]:
    return [round(index) for index in np.linspace(0, total - 1, min(total, most))]


MOST_BASELINES = 3
"""Beyond this they draw no lines, and a no-swap control moves into its model's row."""


def plot_ranking(standings: list[Standing], x_label: str) -> tuple[Axes, str]:
    baselines = [one for one in standings if any(other.baseline is one for other in standings)]
    are_many = len(baselines) > MOST_BASELINES
    moved = [one for one in baselines if are_many and one.system.condition == "no-swap"]
    rows = [one for one in standings if one not in moved]
    axes, caption = plot_scores([(one.system.name, one) for one in rows], x_label)
    for row, one in enumerate(rows):
        if one.baseline in moved:
            axes.plot(one.baseline.estimate.mean, row, "D", color=GREY, markerfacecolor="white")
    if moved:
        caption += " A hollow diamond is the row's model without the swap."
    if baselines and not are_many:
        for one in baselines:
            axes.axvline(one.estimate.mean, color=GREY, linestyle="--", linewidth=0.8, zorder=1)
        caption += " A dashed line is a baseline."
    return axes, caption


def plot_scores(rows: list[tuple[str, Standing]], x_label: str) -> tuple[Axes, str]:
    """A named row per system: its seeds, its interval, and its mean as a dot and in figures."""
    labels = [wrapped(name) for name, _ in rows]
    standings = [one for _, one in rows]
    axes = new_axes(4.2, rows_height(labels))
    beside = axes.get_yaxis_transform()
    for row, one in enumerate(standings):
        colour, marker = (GREY, "D") if one.system.is_control else (COLOURS[0], "o")
        if len(values := list(one.samples.values())) > 1:
            axes.plot(values, [row] * len(values), "|", color=colour, markersize=9, alpha=0.6)
        if one.estimate.count >= MIN_SEEDS:
            axes.plot([one.estimate.low, one.estimate.high], [row, row], color=colour)
        axes.plot(one.estimate.mean, row, marker, color=colour, clip_on=False)
        axes.text(1.03, row, show(one.estimate.mean), transform=beside, va="center_baseline")
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=x_label, ylabel="Model", ylim=(len(labels) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labeltop=len(labels) > 20)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.locator_params(axis="x", nbins=6)
    axes.grid()
    return axes, _key(standings)


def _key(standings: list[Standing]) -> str:
    seeds = max(one.estimate.count for one in standings)
    key = "Dots are means over seeds, and ticks single seeds."
    key = key if seeds > 1 else "Each score is a single sample."
    if seeds >= MIN_SEEDS:
        key += " Bars are 95% intervals."
    if any(one.system.is_control for one in standings):
        key += " Grey diamonds are controls."
    return key
