"""Scores over training and over sweeps, and the tokens that continued training saves."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lexgraft.reporting.blocks import Block, Figure, Heading, Table, Text
from lexgraft.reporting.canvas import render
from lexgraft.reporting.plots import (
    BANDS,
    curve,
    plot_curves,
    tick_values,
    tokens_to_reach,
    training_curves,
    trajectory,
)
from lexgraft.reporting.rankings import Scale, main_scores, scale_of
from lexgraft.reporting.results import (
    CONTINUED,
    MODEL_CONDITIONS,
    SCRATCH,
    Number,
    Results,
    by_system,
    distinct,
    group,
    mean,
    samples,
)
from lexgraft.reporting.statistics import MIN_SEEDS, estimate
from lexgraft.reporting.wording import capital, count, listed, metric_name, show, subject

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
        curve(system, same, lambda number: places[number.run.system.get(label)])
        for system, same in by_system(
            replace(n, system=n.system.without(label)) for n in numbers
        ).items()
    ]
    shown = numbers[0].system.display.names.get(label, label)
    axes = plot_curves(curves, shown, _y_label(scale))
    if label == REVISION:
        axes.set_xticks(range(len(values)), values, rotation=40, ha="right")
    else:
        tick_values(axes, values)
    what = subject(scale.task, scale.language)
    caption = f"{_y_label(scale)} on {what} against {shown}, as means over seeds. {BANDS}"
    return render(axes, f"sweep-{label}-{what}-{scale.metric}", caption)


def _checkpoints(scale: Scale, numbers: list[Number]) -> Figure:
    curves = [curve(system, same, lambda n: n.step) for system, same in by_system(numbers).items()]
    axes = plot_curves(curves, "Pretraining tokens", _y_label(scale))
    what = subject(scale.task, scale.language)
    caption = f"Probes of kept checkpoints on {what}, each at its layer chosen on dev. {BANDS}"
    return render(axes, f"checkpoints-{what}-{scale.metric}", caption)


def _y_label(scale: Scale) -> str:
    return f"{capital(str(scale.split))} {metric_name(scale.metric)}"


COARSE = "reached by the first scoring, so the saving may be larger"
CAPTION = (
    "Tokens to reach the lowest dev loss that both runs of a seed reach, interpolated between "
    "scorings. The tokens of pretraining are not counted."
)


def savings_blocks(results: Results) -> list[Block]:
    losses = [
        number
        for number in results.numbers
        if (number.run.stage, number.metric, number.split) == ("embed", "loss", "dev")
        and number.step is not None
        and math.isfinite(number.value)
    ]
    blocks: list[Block] = []
    tests = group(losses, lambda n: (n.language, n.test_set, n.run.objective))
    for (language, *_), same in tests.items():
        if rows := sorted(_rows(same), key=lambda row: -row["Share saved"]):
            blocks.append(Heading(f"Tokens saved on {language}", _finding(rows)))
            blocks.append(Table(f"tokens-saved-{language}", CAPTION, rows))
    return blocks


def _rows(losses: list[Number]) -> list[dict[str, Any]]:
    systems = by_system(losses)
    scratches = [system for system in systems if system.origin == SCRATCH]
    rows = []
    for system, own in systems.items():
        scratch = system.closest(scratches)
        if system.origin != CONTINUED or scratch is None:
            continue
        runs, others = (group(one, lambda n: n.run).values() for one in (own, systems[scratch]))
        races = [_race(run, other) for run in runs for other in others if _pair(run, other)]
        if races := [race for race in races if race]:
            loss, needed, scratch_needed, share = zip(*races, strict=True)
            saved = estimate(list(samples(share).values()))
            rows.append(
                {
                    "Model": system.name,
                    "Against": scratch.name,
                    "Seeds": saved.count,
                    "Dev loss": mean(loss),
                    "Tokens": round(mean(needed)),
                    "Tokens from scratch": round(mean(scratch_needed)),
                    "Share saved": saved.mean,
                    "95% low": saved.low,
                    "95% high": saved.high,
                    "Notes": COARSE if any(n.value == n.step for n in needed) else "",
                }
            )
    return rows


def _pair(run: list[Number], other: list[Number]) -> bool:
    return run[0].seed == other[0].seed


def _race(continued: list[Number], scratch: list[Number]) -> list[Number]:
    """The common loss, the tokens that each run takes to it, and the share saved."""
    curves = trajectory(continued), trajectory(scratch)
    target = max(min(losses) for _, losses in curves)
    needed, scratch_needed = (tokens_to_reach(*curve, target) for curve in curves)
    if not scratch_needed:
        return []
    values = [target, needed, scratch_needed, 1 - needed / scratch_needed]
    first = min(continued, key=lambda number: number.step or 0)
    return [replace(first, value=value) for value in values]


def _finding(rows: list[dict[str, Any]]) -> str:
    best = rows[0]
    share = best["Share saved"]
    sentence = (
        f"{best['Model']} reaches dev loss {show(best['Dev loss'])} in {best['Tokens']:,} tokens, "
        f"against {best['Tokens from scratch']:,} from scratch: "
        f"{abs(share):.0%} {'fewer' if share >= 0 else 'more'}."
    )
    if len(rows) > 1:
        sentence += f" That is the best mean of {len(rows)} models."
    if best["Notes"]:
        sentence += f" That loss was {COARSE}."
    if best["Seeds"] < MIN_SEEDS:
        return f"{sentence} The seeds are too few to claim a saving."
    low, high = best["95% low"], best["95% high"]
    doubt = ", so no saving is claimed" if low <= 0 else ""
    return f"{sentence} The saving's 95% interval is {low:.0%} to {high:.0%}{doubt}."
