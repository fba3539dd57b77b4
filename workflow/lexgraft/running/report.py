"""The report job. Its outputs have fixed paths, so a stamp says what they were made from."""

from pathlib import Path
from typing import Any

from lexgraft.study.plan import Plan
from lexgraft.study.schema.study import Study
from lexgraft.study.store import Store, digest_of

Request = dict[str, Any]


def report_request(study: Study, plan: Plan, store: Store) -> Request:
    nodes = [
        {
            "id": node.job.id,
            "stage": node.job.stage,
            "script": node.job.script,
            "labels": node.labels,
            "inputs": {role: source.id for role, source in node.job.inputs.items()},
        }
        for node in plan.nodes
    ]
    settings = study.report.model_dump(mode="json")
    return {"study": study.study, "settings": settings, "store": str(store.root), "nodes": nodes}


def located(request: Request) -> Request:
    """The request with each id replaced by the folder that the store holds the job in."""
    store = Store(Path(request["store"]).absolute())
    ids = {key: f"{path.parent.name}/{path.name}" for key, path in store.folders().items()}
    nodes = [
        {
            **node,
            "id": ids[digest_of(node["id"])],
            "inputs": {role: ids[digest_of(source)] for role, source in node["inputs"].items()},
        }
        for node in request["nodes"]
    ]
    return {**request, "store": str(store.root), "nodes": nodes}
