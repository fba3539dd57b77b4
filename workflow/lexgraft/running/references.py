"""Which artifacts each study needs, kept in the store for `lexgraft prune`."""

import os
from pathlib import Path
from typing import Any

from lexgraft.running.planned import PlannedStudy
from lexgraft.study.fingerprint import digest
from lexgraft.study.manifest import read_json, write_json
from lexgraft.study.schema.files import referred_to
from lexgraft.study.store import Store, digest_of


def needed_digests(planned: PlannedStudy) -> set[str]:
    """The study's jobs, and earlier artifacts that it names as a model or as data."""
    root = planned.store.root.resolve()
    sources = referred_to([job.settings for job in planned.plan.jobs.values()])
    paths = (path.resolve() for path in {source.path for source in sources})
    inside = (path.relative_to(root).parts for path in paths if path.is_relative_to(root))
    return {*planned.plan.jobs, *(digest_of(parts[1]) for parts in inside if len(parts) > 1)}


def record_run(planned: PlannedStudy) -> None:
    # Relative to the store, so that a project moved with its store is still the same project.
    root = planned.store.root.resolve()
    project = os.path.relpath(Path.cwd(), root)
    record = {
        "study": planned.study.study,
        "project": project,
        "configfile": os.path.relpath(planned.configfile),
        "overrides": planned.overrides,
        "digests": sorted(needed_digests(planned)),
    }
    write_json(root / ".studies" / f"{planned.study.study}-{digest(project)}.json", record)


def recorded_runs(store: Store) -> dict[Path, dict[str, Any]]:
    """The last run of each study that has used the store."""
    return {path: read_json(path) for path in sorted(store.root.glob(".studies/*.json"))}
