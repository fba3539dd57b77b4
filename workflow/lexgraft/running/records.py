"""Each study's last run and last report, noted in the store so that `prune` keeps their jobs."""

import os
from pathlib import Path
from typing import Any

from lexgraft.store.artifacts import Store
from lexgraft.store.fingerprint import digest
from lexgraft.store.manifest import read_json, write_json

Record = dict[str, Any]

OWNER = Path("jobs", "run.json")
"""In a study's folder: a copy of the record of the run that last wrote there."""


def recorded_runs(store: Store) -> dict[Path, Record]:
    return {path: read_json(path) for path in sorted(store.root.glob(".studies/*.json"))}


def runs_from_here(store: Store, study: str) -> dict[Path, Record]:
    """The records of this project's study of that name, one for each config file."""
    wanted = (study, _project(store))
    runs = recorded_runs(store).items()
    return {path: run for path, run in runs if (run["study"], run["project"]) == wanted}


def reported_digests(record: Record) -> list[str]:
    """A record that does not say whether its run finished counts as one that did."""
    return record["reported" if "reported" in record else "digests"]


def record_start(store: Store, folder: Path, run: Record) -> None:
    """`run` has `study`, `configfile`, `overrides` and `digests`."""
    project = _project(store)
    path = store.root / ".studies" / f"{run['study']}-{digest([project, run['configfile']])}.json"
    reported: list[str] = []
    for earlier_path, earlier in runs_from_here(store, run["study"]).items():
        if earlier["configfile"] == run["configfile"]:
            path, reported = earlier_path, reported_digests(earlier)
    record = run | {"project": project, "reported": reported}
    write_json(path, record)
    write_json(folder / OWNER, record)


def record_report(store: Store, folder: Path) -> None:
    """The report and the model links now show the last run, so older ones are let go."""
    if not (folder / OWNER).exists():
        return
    run = read_json(folder / OWNER)
    for path, record in runs_from_here(store, run["study"]).items():
        if record["configfile"] == run["configfile"]:
            write_json(path, record | {"reported": record["digests"]})
        elif not Path(record["configfile"]).exists():
            path.unlink()


def _project(store: Store) -> str:
    """Relative to the store, so that a project moved with its store is still the same project."""
    return os.path.relpath(Path.cwd(), store.root.resolve())
