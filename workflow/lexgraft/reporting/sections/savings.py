"""Tokens that continued training saves against training from scratch, at equal dev loss."""

import math
from dataclasses import replace
from typing import Any

from lexgraft.reporting.blocks import Block, Heading, Table
from lexgraft.reporting.curves import tokens_to_reach, trajectory
from lexgraft.reporting.results import (
    CONTINUED,
    SCRATCH,
    Number,
    Results,
    by_system,
    group,
    mean,
    samples,
)
from lexgraft.reporting.statistics import MIN_SEEDS, estimate
from lexgraft.reporting.wording import show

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
