"""The table of jobs that a study expands to."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from lexgraft.study.job import Cost, Job, Node


@dataclass
class Plan:
    jobs: dict[str, Job] = field(default_factory=dict)
    """By digest, each after its inputs."""
    nodes: list[Node] = field(default_factory=list)

    def add(
        self,
        stage: str,
        script: str,
        name: str,
        settings: BaseModel,
        *,
        labels: dict[str, Any],
        seed: int | None = None,
        inputs: dict[str, Job] | None = None,
        cost: Cost | None = None,
    ) -> Node:
        """Add a job, or give a second name to an equal one."""
        inputs = inputs or {}
        values = settings.model_dump(mode="json")
        identity = [script, values, seed, {role: job.digest for role, job in inputs.items()}]
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]
        job = Job(stage, script, name, digest, values, seed, inputs, cost or Cost())
        node = Node(self.jobs.setdefault(digest, job), labels)
        self.nodes.append(node)
        return node
