"""The table of jobs that a study expands to."""

import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from lexgraft.config.files import identity
from lexgraft.config.jobs import Role
from lexgraft.errors import UserError
from lexgraft.spec.labels import Labels
from lexgraft.store.fingerprint import code_fingerprint, digest
from lexgraft.store.job import Cost, Job, Node

LONGEST_NAME = 80
MOST_JOBS = 100_000


@dataclass
class Plan:
    jobs: dict[str, Job] = field(default_factory=dict)
    """By digest, each after its inputs."""
    nodes: list[Node] = field(default_factory=list)
    checks: list[Job] = field(default_factory=list)
    """Corpus jobs that have to pass before any job of a later stage starts."""

    def add(
        self,
        stage: str,
        script: str,
        name: str,
        settings: BaseModel,
        *,
        labels: Labels,
        seed: int | None = None,
        inputs: dict[Role, Job] | None = None,
        cost: Cost | None = None,
    ) -> Node:
        """Add a job, or give a second name to an equal one."""
        if len(self.nodes) >= MOST_JOBS:
            raise UserError(
                f"the study expands to more than {MOST_JOBS:,} jobs; "
                "shrink a `sweep`, `repeats` or `seeds`"
            )
        inputs = inputs or {}
        # Without None values, a new optional setting leaves earlier hashes as they are.
        decisive = _whole_numbers(identity(settings.model_dump(mode="json", exclude_none=True)))
        upstream = {role: job.digest for role, job in inputs.items()}
        key = job_digest(stage, script, decisive, seed, upstream, code_fingerprint(script))
        if key not in self.jobs:
            values = settings.model_dump(mode="json")
            self.jobs[key] = Job(
                stage,
                script,
                _folder_name(name),
                key,
                values,
                seed,
                inputs,
                cost or Cost(),
                decisive,
            )
        node = Node(self.jobs[key], labels)
        self.nodes.append(node)
        return node


def job_digest(
    stage: str, script: str, decisive: Any, seed: int | None, upstream: dict[Role, str], code: str
) -> str:
    return digest([stage, script, decisive, seed, upstream, code])


def _whole_numbers(values: Any) -> Any:
    """`1` and `1.0` are the same setting."""
    if isinstance(values, dict):
        return {key: _whole_numbers(value) for key, value in values.items()}
    if isinstance(values, list):
        return [_whole_numbers(value) for value in values]
    return int(values) if isinstance(values, float) and values.is_integer() else values


def _folder_name(name: str) -> str:
    """Plain ASCII, which every file system, shell and scheduler leaves as it is."""
    plain = re.sub(r"[^A-Za-z0-9_.+-]+", "_", name.replace("/", "."))
    return plain[:LONGEST_NAME].strip(".-+") or "job"
