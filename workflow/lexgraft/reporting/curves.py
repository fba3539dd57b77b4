"""Numbers as curves over training, offsets or a swept setting."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lexgraft.reporting.results import Number, System, by_system, group, samples
from lexgraft.reporting.statistics import Estimate, estimate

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
