"""Scores as rows of dots, with captions that explain only the marks that are drawn."""

from matplotlib.axes import Axes

from lexgraft.reporting.canvas import COLOURS, GREY, new_axes, rows_height, wrapped
from lexgraft.reporting.rankings import Standing
from lexgraft.reporting.statistics import MIN_SEEDS
from lexgraft.reporting.wording import show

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
