"""The report job. Its outputs have fixed paths, so a stamp says what they were made from.

The stamp's name follows the study and the reporting code; its text follows the artifacts' builds.
"""

import importlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexgraft.errors import UserError
from lexgraft.running.records import record_report
from lexgraft.store.artifacts import Artifact, Store, digest_of
from lexgraft.store.fingerprint import code_fingerprint, digest

if TYPE_CHECKING:
    from lexgraft.config.study import Study
    from lexgraft.planning.plan import Plan

Request = dict[str, Any]


def report_request(study: Study, plan: Plan, store: Store) -> Request:
    nodes = [
        {
            "id": node.job.id,
            "stage": node.job.stage,
            "script": node.job.script,
            "labels": node.labels.given(),
            "inputs": {role: source.id for role, source in node.job.inputs.items()},
        }
        for node in plan.nodes
    ]
    settings = study.report.model_dump(mode="json")
    return {"study": study.study, "settings": settings, "store": str(store.root), "nodes": nodes}


def stamp_name(request: Request) -> str:
    # Sorted, and without names of jobs, since both follow the order of the config's keys.
    nodes = sorted(
        json.dumps([digest_of(node["id"]), node["labels"]], sort_keys=True)
        for node in request["nodes"]
    )
    return f"report-{digest([{**request, 'nodes': nodes}, code_fingerprint('report')])}.stamp"


def stamp_text(artifacts: Iterable[Artifact]) -> str:
    return digest(sorted((item.id, item.checksum, item.manifest["finished"]) for item in artifacts))


def located(request: Request) -> Request:
    """The request with each id replaced by the folder that the store holds the job in."""
    store = Store(Path(request["store"]).absolute())
    ids = {key: f"{path.parent.name}/{path.name}" for key, path in store.folders().items()}

    def locate(job_id: str) -> str:
        return ids.get(digest_of(job_id), job_id)

    nodes = [
        {
            **node,
            "id": locate(node["id"]),
            "inputs": {role: locate(source) for role, source in node["inputs"].items()},
        }
        for node in request["nodes"]
    ]
    return {**request, "store": str(store.root), "nodes": nodes}


def run_report(request: Request, stamp: Path) -> None:
    for older in stamp.parent.glob("report-*.stamp"):
        older.unlink()
    request = located(request)
    text = stamp_text(_consistent_artifacts(request))
    importlib.import_module("lexgraft.stages.report").write_report(request, stamp.parents[1])
    record_report(Store(Path(request["store"])), stamp.parents[1])
    stamp.write_text(text)


def _consistent_artifacts(request: Request) -> list[Artifact]:
    """Another study that shares the store may have rebuilt an artifact during this run."""
    store = Store(Path(request["store"]))
    artifacts: dict[str, Artifact] = {}
    for node in request["nodes"]:
        artifact = artifacts.get(node["id"]) or store.open(store.root / node["id"])
        inputs = {role: artifacts[source] for role, source in node["inputs"].items()}
        if not (artifact and artifact.was_made_from(inputs)):
            raise UserError(f"{node['id']} or an input of it changed during this run. Run again")
        artifacts[node["id"]] = artifact
    return list(artifacts.values())
