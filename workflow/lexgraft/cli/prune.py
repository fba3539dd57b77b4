"""`lexgraft prune`: artifacts and unfinished work that no study refers to."""

import argparse
from contextlib import chdir, suppress
from pathlib import Path

from lexgraft.cli.study_options import add_study_options, chosen_study
from lexgraft.config.study import Places
from lexgraft.errors import UserError
from lexgraft.running.locks import try_lock
from lexgraft.running.planned import plan_config
from lexgraft.running.project import RESULTS
from lexgraft.running.records import Record, recorded_runs, reported_digests
from lexgraft.running.references import needed_digests, shown_digests
from lexgraft.spec.names import look_up
from lexgraft.store.artifacts import Store
from lexgraft.store.manifest import own_manifest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_options(parser)
    parser.add_argument("--delete", action="store_true", help="delete what is listed")
    parser.add_argument(
        "--forget", nargs="+", default=[], metavar="STUDY", help="do not keep these studies' jobs"
    )


def run(arguments: argparse.Namespace) -> None:
    planned = chosen_study(arguments)
    store, runs = planned.store, recorded_runs(planned.store)
    for name in arguments.forget:
        look_up({record["study"]: record for record in runs.values()}, name, "--forget")
    kept = {
        path: record for path, record in runs.items() if record["study"] not in arguments.forget
    }
    needed = needed_digests(planned).union(*(_needed_by(record, store) for record in kept.values()))
    projects = {Path.cwd(), *(_project(record, store) for record in kept.values())}
    results = (folder for project in projects for folder in (project / RESULTS).glob("*/"))
    needed |= shown_digests((one for one in results if one.name not in arguments.forget), store)
    studies = sorted({planned.study.study, *(record["study"] for record in kept.values())})
    print(f"Keeping what these studies need: {', '.join(studies)}")

    sizes = _prune(store, needed, arguments.delete)
    total = f"{len(sizes)} folders, {sum(sizes):.1f} MB"
    if arguments.delete:
        for path in runs.keys() - kept.keys():
            path.unlink()
        print(f"Deleted {total}")
    else:
        print(f"{total}. Nothing was deleted" + ("; --delete does that" if sizes else ""))


def _prune(store: Store, needed: set[str], delete: bool) -> list[float]:
    """List what lexgraft made and nothing needs, and return its sizes."""
    artifacts = {
        digest: folder
        for digest, folder in store.folders().items()
        if digest not in needed and not folder.is_symlink() and own_manifest(folder)
    }
    sizes = []
    for digest, folder in sorted((store.work_folders() | artifacts).items(), key=lambda x: x[1]):
        if digest not in needed and (lock := try_lock(store.lock_file(digest))):
            if yours := store.users_files(digest, artifacts.get(digest)):
                print(f"Keeping {folder}, as {yours[0]} was added or changed")
            else:
                sizes.append(_megabytes(folder))
                print(f"{sizes[-1]:10.1f} MB  {folder}")
                if delete:
                    store.delete(digest, artifacts.get(digest))
            lock.release()
    return sizes


def _needed_by(record: Record, store: Store) -> set[str]:
    """The jobs of the study's last report, of its last run, and of its config as it is now.

    The last run may have been a trial such as `--config seeds=[0]`, so the config counts without
    such changes too. If it is gone or broken, the record is all there is to go by.
    """
    needed, overrides = {*record["digests"], *reported_digests(record)}, record["overrides"]
    places = {key: value for key, value in overrides.items() if key in Places.model_fields}
    for changes in (overrides, places):
        with suppress(UserError, OSError), chdir(_project(record, store)):
            needed |= needed_digests(plan_config(Path(record["configfile"]), changes))
    return needed


def _project(record: Record, store: Store) -> Path:
    return (store.root.resolve() / record["project"]).resolve()


def _megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
