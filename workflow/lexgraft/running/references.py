"""Which artifacts a study needs, and which config file its results belong to."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from lexgraft.config.files import referred_to
from lexgraft.config.yaml_files import read_yaml
from lexgraft.errors import UserError
from lexgraft.running.planned import PlannedStudy
from lexgraft.running.records import OWNER, Record, record_start, runs_from_here
from lexgraft.store.artifacts import Store, digest_of
from lexgraft.store.manifest import METRICS, own_manifest, read_json


def needed_digests(planned: PlannedStudy) -> set[str]:
    """The study's jobs, and earlier artifacts that it names as a model or as data."""
    sources = referred_to([job.settings for job in planned.plan.jobs.values()])
    return {*planned.plan.jobs, *_holding({source.path for source in sources}, planned.store)}


def shown_digests(folders: Iterable[Path], store: Store) -> set[str]:
    """What these studies' tables and model links point to, and all that it was made from."""
    waiting = []
    for folder in folders:
        waiting += [*_holding(folder.glob("models/*"), store), *_scored(folder / METRICS)]
    artifacts, shown = store.folders(), set()
    while waiting:
        if (digest := waiting.pop()) in artifacts and digest not in shown:
            shown.add(digest)
            upstream = (own_manifest(artifacts[digest]) or {}).get("upstream", {})
            waiting += [digest_of(entry["id"]) for entry in upstream.values()]
    return shown


def record_run(planned: PlannedStudy) -> None:
    check_owner(planned)
    run = {
        "study": planned.study.study,
        "configfile": os.path.relpath(planned.configfile),
        "overrides": planned.overrides,
        "digests": sorted(needed_digests(planned)),
    }
    record_start(planned.store, planned.folder, run)


def check_owner(planned: PlannedStudy) -> None:
    """Refuse to replace the report and models of another config file with this study's name."""
    name, folder = planned.study.study, planned.folder
    if (folder / OWNER).exists():
        runs = [read_json(folder / OWNER)]
    else:
        runs = [*runs_from_here(planned.store, name).values()] if folder.exists() else []
    owners = [Path(run["configfile"]) for run in runs if _still_claims(run)]
    if owners and not any(owner.samefile(planned.configfile) for owner in owners):
        raise UserError(
            f"{folder} holds the results of {owners[0]}, and "
            f"{os.path.relpath(planned.configfile)} also has `study: {name}`. "
            "Give it another name; equal jobs are shared all the same"
        )


def _still_claims(run: Record) -> bool:
    """A config file that was renamed, or whose study was, leaves the name free."""
    path = Path(run["configfile"])
    if "study" not in run["overrides"]:
        with suppress(UserError, TypeError, KeyError):
            return read_yaml(path)["study"] == run["study"]
    return path.is_file()


def _holding(paths: Iterable[Path], store: Store) -> Iterator[str]:
    """The artifacts that these paths lead into."""
    root = store.root.resolve()
    for path in map(Path.resolve, paths):
        if path.is_relative_to(root) and len(parts := path.relative_to(root).parts) > 1:
            yield digest_of(parts[1])


def _scored(table: Path) -> list[str]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with suppress(OSError, KeyError, pa.ArrowException):
        ids = pq.ParquetFile(table).read(["artifact"])["artifact"].unique().drop_null()
        return [digest_of(id_) for id_ in ids.to_pylist()]
    return []
