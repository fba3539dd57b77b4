"""Stands in for the planner: the jobs are those that the test lists in toy.json."""

import json
from pathlib import Path

from pydantic import BaseModel

from lexgraft.config.files import Context, File
from lexgraft.planning.plan import Plan
from lexgraft.spec.labels import Labels
from lexgraft.store.job import Cost
from lexgraft.store.locating import Locator


class Toy(BaseModel):
    key: str
    random: bool = False
    data: File | None = None


def plan_study(study):
    plan, jobs = Plan(), {}
    for name, toy in json.loads(Path("toy.json").read_text()).items():
        jobs[name] = plan.add(
            toy.get("stage", "pretrain"),
            "toy",
            name,
            Toy.model_validate({"key": name, **toy}, context=Context(Locator(Path(), None))),
            labels=Labels(encoder=name),
            inputs={source: jobs[source] for source in toy.get("inputs", [])},
            cost=Cost(**toy.get("cost", {})),
        ).job
    return plan
