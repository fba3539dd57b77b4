"""How much each model trained, whether it converged, and its learning curves."""

from typing import Any

from lexgraft.reporting.blocks import Block, Figure, Table, Text
from lexgraft.reporting.canvas import render
from lexgraft.reporting.curves import BANDS, training_curves
from lexgraft.reporting.plots import plot_curves
from lexgraft.reporting.results import Number, Results, by_system, distinct, group, mean
from lexgraft.reporting.wording import capital, count, listed, metric_name, subject

STAGE_NAMES = {"pretrain": "Pretraining", "embed": "Learning a lexicon", "finetune": "Fine-tuning"}


def training_blocks(results: Results) -> list[Block]:
    numbers = [number for number in results.numbers if number.run.stage in STAGE_NAMES]
    finals = [n for n in numbers if n.is_final and (n.split == "train" or n.metric == "converged")]
    blocks: list[Block] = [*_convergence(finals)]
    points = [number for number in numbers if number.step is not None]
    # A run's training loss is drawn only when it has no curve on dev.
    with_dev = {number.run for number in points if number.split == "dev"}
    points = [number for number in points if number.split == "dev" or number.run not in with_dev]
    blocks += [_learning_curves(same) for same in group(points, _figure_key).values()]
    rows = [
        _row(stage, same)
        for stage, own in group(finals, lambda number: number.run.stage).items()
        for same in by_system(own).values()
    ]
    caption = "Each model's size and training, as means over its runs."
    return [*blocks, Table("training", caption, rows)] if rows else blocks


def _convergence(finals: list[Number]) -> list[Text]:
    checked = [number for number in finals if number.metric == "converged"]
    if not checked:
        return []
    runs = count(len(distinct(number.run for number in checked)), "run")
    falling = [number.run for number in checked if not number.value]
    if not falling:
        return [Text(f"Of {runs} checked, all had converged on dev loss.")]
    return [
        Text(
            f"Of {runs} checked, {len(distinct(falling))} had not converged on dev loss, so more "
            f"tokens may change their scores: {listed(run.name for run in falling)}."
        )
    ]


def _row(stage: str, numbers: list[Number]) -> dict[str, Any]:
    row: dict[str, Any] = {"Stage": stage, "Model": numbers[0].system.name}
    for metric, same in group(numbers, lambda number: number.metric).items():
        done = f"{sum(number.value > 0 for number in same)} of {len(same)}"
        row[capital(metric_name(metric))] = done if metric == "converged" else mean(same)
    return row


def _figure_key(number: Number) -> tuple[Any, ...]:
    """Fifty first languages would be fifty figures, so pretraining has one per objective."""
    run = number.run
    data = None if run.stage == "pretrain" else number.test_set
    objective = None if run.stage == "finetune" else run.objective
    return run.stage, number.split, number.metric, objective, data


def _learning_curves(numbers: list[Number]) -> Figure:
    stage, split, metric, objective, _ = _figure_key(numbers[0])
    y_label = capital(" ".join(filter(None, [split, objective, metric_name(metric)])))
    axes = plot_curves(training_curves(numbers), "Training tokens", y_label)
    how = f"means over seeds. {BANDS}" if len({n.seed for n in numbers}) > 1 else "a single seed."
    what = listed(subject(number.task, number.language) for number in numbers)
    caption = f"{STAGE_NAMES[stage]}{what and ' on '}{what}: {how}"
    if len({number.test_set for number in numbers}) > 1:
        caption += " Texts or tokenizers differ between curves, so their heights do not compare."
    name = f"curves {stage} {'' if stage == 'pretrain' else what} {objective or ''} {metric}"
    return render(axes, name, caption)
