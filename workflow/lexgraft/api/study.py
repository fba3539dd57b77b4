"""A finished study: its numbers, and its models by name."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from lexgraft.errors import UserError
from lexgraft.reporting.results import PATH, Run, group, load_results
from lexgraft.running.report import located
from lexgraft.spec.names import look_up
from lexgraft.store.manifest import METRICS, read_json

if TYPE_CHECKING:
    from lexgraft.api.model import Model

REQUEST = Path("jobs", "report.json")


class Study:
    """What `run_study` and `open_study` return."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.report = folder / "report.html"

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Every number, one to a row."""
        return pd.read_parquet(self.folder / METRICS)

    @property
    def models(self) -> list[str]:
        """The names that `load` takes: paths through the stages, such as `bert/tagger/spanish`."""
        return list(self._runs)

    def load(self, name: str, where: dict[str, Any] | None = None, **columns: Any) -> Model:
        """One run of a model, chosen by columns of `metrics` such as `seed` and `task`.

        `where` takes those of swept settings, whose names have dots. Unless they are given, the
        lowest seed and the first repeat are taken.
        """
        from lexgraft.api.model import load, load_parts

        run = _chosen(name, look_up(self._runs, name, "load"), (where or {}) | columns)
        if (run.folder / "model").is_dir():
            return load(run.folder / "model")
        if (run.folder / "encoder.json").is_file():
            return load(run.folder)
        return load_parts(run.inputs["encoder"].folder, run.folder)

    @cached_property
    def _runs(self) -> dict[str, list[Run]]:
        request = read_json(self.folder / REQUEST)
        # A relative store starts at the folder that holds results/.
        request["store"] = str(self.folder.parents[1] / request["store"])
        try:
            runs = load_results(located(request)).runs
        except UserError as error:
            raise UserError(f"{error}. Run the study to its end") from None
        return group(filter(_holds_model, runs), _name)


def open_study(folder: str | Path) -> Study:
    """The study in `results/<study>` as it was last run. It needs neither config nor data."""
    folder = Path(folder).expanduser().absolute()
    if not ((folder / METRICS).is_file() and (folder / REQUEST).is_file()):
        raise UserError(f"{folder} holds no finished study. Name a folder such as results/builtin")
    return Study(folder)


def _holds_model(run: Run) -> bool:
    is_export = run.stage in ("finetune", "swap") and (run.folder / "model").is_dir()
    return is_export or run.stage in ("pretrain", "embed")


def _name(run: Run) -> str:
    return "/".join(filter(None, (getattr(run.labels, key) for key in PATH)))


def _chosen(name: str, runs: list[Run], wanted: dict[str, Any]) -> Run:
    rows = {run: run.labels.columns() for run in runs}
    for column, value in wanted.items():
        known = [row[column] for row in rows.values() if column in row]
        # An imported encoder serves every seed.
        if column in ("seed", "repeat") and not known:
            continue
        if value not in known:
            choices = ", ".join(dict.fromkeys(map(repr, known))) or "none"
            raise UserError(f"`{name}` has no run with {column}={value!r}. It has: {choices}")
        rows = {run: row for run, row in rows.items() if row.get(column) == value}
    first = min((run.labels.seed or 0, run.labels.repeat or 0) for run in rows)
    left = [run for run in rows if (run.labels.seed or 0, run.labels.repeat or 0) == first]
    if len({run.id for run in left}) > 1:
        columns = dict.fromkeys(column for run in left for column in rows[run])
        values = {c: dict.fromkeys(repr(rows[run].get(c)) for run in left) for c in columns}
        choices = "; ".join(
            f"{c}: {', '.join(found)}" for c, found in values.items() if len(found) > 1
        )
        raise UserError(f"`{name}` has several runs. Choose one with `where`, by {choices}")
    return left[0]
