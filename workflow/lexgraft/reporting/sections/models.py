"""The exported models, and the names of their links under `models/`."""

from typing import Any

from lexgraft.reporting.blocks import Block, Table, Text
from lexgraft.reporting.files import unique_names
from lexgraft.reporting.metrics import setting_text
from lexgraft.reporting.results import Results, Run, group, mean
from lexgraft.reporting.sections.data import MOST_OPEN_ROWS

EXPORT = "model"


def model_links(results: Results) -> dict[str, Run]:
    """By path within the study's folder."""
    exports = [run for run in results.runs if (run.folder / EXPORT).is_dir()]
    names = {}
    for name, same in group(exports, _link_name).items():
        for run in same:
            # One model is exported for each of its tasks, and each language with own weights.
            task = [run.labels.task] * (len({one.labels.task for one in same}) > 1)
            language = [run.labels.language] * (len({one.labels.language for one in same}) > 1)
            names[run] = "--".join([name, *task, *language])
    return {
        f"models/{name}": run for name, run in zip(unique_names(names.values()), names, strict=True)
    }


def model_blocks(results: Results) -> list[Block]:
    rows = [_row(results, link, run) for link, run in model_links(results).items()]
    if not rows:
        return []
    text = (
        "Each folder links to a model in the store. A model is unscored when the task has no "
        "test data in its language."
    )
    table = Table("models", "Exported models.", rows, folded=len(rows) > MOST_OPEN_ROWS)
    return [Text(text), table]


def _link_name(run: Run) -> str:
    parts = [
        f"{label}={setting_text(value)}" if label in run.labels.swept else value.replace("/", "--")
        for label, value in run.system.parts
    ]
    seed, repeat = run.labels.seed, run.labels.repeat
    parts += [f"seed{seed}"] if seed is not None else []
    return "--".join([*parts, f"repeat{repeat}"] if repeat else parts)


def _row(results: Results, link: str, run: Run) -> dict[str, Any]:
    checks = group(results.finals.get(run, []), lambda number: number.metric)
    checks["graft_meaning"] = checks.get("graft_meaning") or [
        number for number in checks.get("meaning", []) if number.system.condition == "model"
    ]
    notes = ["unscored"] if run.facts.get("scored") is False else []
    notes += ["graft failed"] if mean(checks.get("graft_failed", [])) > 0 else []
    return {
        "Folder": link,
        "Language": run.labels.language,
        "Graft agreement": mean(checks.get("graft_agreement", [])),
        "Meaning": mean(checks.get("graft_meaning", [])),
        "Notes": "; ".join(notes),
    }
