"""A study's plan, set against what the store holds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lexgraft.config.study import Study
from lexgraft.errors import UserError
from lexgraft.planning.loading import load_study
from lexgraft.planning.plan import Plan
from lexgraft.planning.planner import plan_study
from lexgraft.running.project import RESULTS
from lexgraft.running.report import Request, report_request, stamp_name, stamp_text
from lexgraft.store.artifacts import Artifact, Store
from lexgraft.store.job import Job


@dataclass
class PlannedStudy:
    study: Study
    plan: Plan
    configfile: Path
    overrides: dict[str, Any]

    @cached_property
    def store(self) -> Store:
        return Store(self.study.store_dir)

    @cached_property
    def folder(self) -> Path:
        return RESULTS / self.study.study

    @cached_property
    def finished(self) -> dict[str, Artifact]:
        return self.store.finished(self.plan.jobs.values())

    @cached_property
    def pending(self) -> list[Job]:
        return [job for job in self.plan.jobs.values() if job.digest not in self.finished]

    @cached_property
    def request(self) -> Request:
        return report_request(self.study, self.plan, self.store)

    @cached_property
    def stamp(self) -> Path:
        return self.folder / "jobs" / stamp_name(self.request)

    def report_is_current(self) -> bool:
        outputs = (self.stamp, self.folder / "report.html", self.folder / "metrics.parquet")
        return (
            not self.pending
            and all(path.exists() for path in outputs)
            and self.stamp.read_text() == stamp_text(self.finished.values())
        )


def plan_config(configfile: Path, overrides: dict[str, Any]) -> PlannedStudy:
    if not configfile.is_file():
        raise UserError(f"there is no {configfile}. Give --configfile, or run `lexgraft init`")
    study = load_study(configfile, overrides)
    return PlannedStudy(study, plan_study(study), configfile, overrides)
