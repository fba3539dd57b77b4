"""Why a job has to run: how it differs from the nearest artifact of its name."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from lexgraft.config.files import identity, is_file_record, is_model_record
from lexgraft.running.planned import PlannedStudy
from lexgraft.store.artifacts import digest_of
from lexgraft.store.fingerprint import edited_modules
from lexgraft.store.job import Job
from lexgraft.store.manifest import Manifest, own_manifest

# A large sweep leaves thousands of artifacts under one name.
MOST_COMPARED = 100


class Causes:
    def __init__(self, planned: PlannedStudy) -> None:
        self.planned = planned
        self.folders = planned.store.folders()
        self.others: dict[str, list[Path]] = defaultdict(list)
        for digest, folder in self.folders.items():
            if digest not in planned.plan.jobs:
                self.others[f"{folder.parent.name}/{folder.name.rpartition('-')[0]}"].append(folder)
        self._earlier = cache(self._read_earlier)

    def of(self, job: Job) -> str:
        store = self.planned.store
        if store.forced_flag(job.digest).exists():
            return "a forced rerun has not finished"
        if job.digest in self.folders:
            return self._of_stale(job)
        if store.work_folder(job.digest).exists():
            return "started, and has not finished"
        candidates = [
            _differences(manifest, job)
            for manifest in self._earlier(f"{job.stage}/{job.name}")
            if (manifest["script"], manifest["seed"]) == (job.script, job.seed)
        ]
        nearest: list[str] = min(candidates, key=len, default=[])
        return "; ".join(nearest) or "not in the store"

    def of_report(self) -> str:
        if self.planned.pending:
            return "follows the jobs above"
        if not (self.planned.folder / "report.html").exists():
            return "not written yet"
        return "the study, an artifact or the reporting code changed"

    def _of_stale(self, job: Job) -> str:
        if not self.planned.store.open(self.folders[job.digest]):
            return "files of its artifact are missing or have changed"
        waiting = [
            item.id for item in job.inputs.values() if item.digest not in self.planned.finished
        ]
        if waiting:
            return f"only if {' or '.join(waiting)} comes out different when rebuilt"
        return "it was made from an earlier build of an input"

    def _read_earlier(self, name: str) -> list[Manifest]:
        manifests = filter(None, map(own_manifest, self.others[name]))
        return sorted(manifests, key=lambda item: item["finished"], reverse=True)[:MOST_COMPARED]


def _differences(manifest: Manifest, job: Job) -> list[str]:
    changes = _changed_settings(manifest["settings"], job.settings, "")
    if edited := edited_modules(manifest["modules"], job.script):
        more = f" and {len(edited) - 3} more" if len(edited) > 3 else ""
        changes.append(f"code changed: {', '.join(edited[:3])}{more}")
    upstream = {role: digest_of(entry["id"]) for role, entry in manifest["upstream"].items()}
    for role, source in job.inputs.items():
        if upstream.get(role) != source.digest:
            changes.append(f"follows {source.id}")
    return changes + [f"no longer reads its {role}" for role in upstream if role not in job.inputs]


def _changed_settings(old: Any, new: Any, key: str) -> list[str]:
    if identity(old) == identity(new):
        return []
    if is_file_record(new):
        return [f"data changed: {new['path']}"]
    if is_model_record(new):
        return [f"model changed: {new['name']}"]
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = [(old.get(name), new.get(name), f"{key}.{name}") for name in new | old]
    elif isinstance(new, list) and any(map(is_file_record, new)):
        if not (isinstance(old, list) and len(old) == len(new)):
            return [f"{key.lstrip('.')}: now {len(new)} files"]
        pairs = [(before, after, key) for before, after in zip(old, new, strict=True)]
    else:
        return [f"{key.lstrip('.')}: {_brief(old)} -> {_brief(new)}"]
    return [change for pair in pairs for change in _changed_settings(*pair)]


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 40 else f"{text[:37]}..."
