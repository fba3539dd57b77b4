"""Runs a study's jobs in the test's own process, which spares each job its start-up."""

import json
from contextlib import chdir, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from lexgraft.config.files import Context
from lexgraft.planning.loading import parse_study
from lexgraft.planning.plan import Plan
from lexgraft.running.report import located, report_request
from lexgraft.running.runner import freeze, run_job
from lexgraft.store.artifacts import Store
from lexgraft.store.locating import Locator


@dataclass
class Finished:
    plan: Plan
    store: Store
    request: dict
    folder: Path
    """`results/<study>`, which holds the report if one was asked for."""

    @cached_property
    def metrics(self):
        return collect_metrics(self.request)

    def artifact(self, stage, script=None, **labels):
        """The folder of the one job of the stage that has these labels."""
        ids = {
            node.job.id
            for node in self.plan.nodes
            if node.job.stage == stage
            and script in (None, node.job.script)
            and all(node.labels.columns().get(key) == value for key, value in labels.items())
        }
        assert len(ids) == 1, f"{stage} jobs with {labels}: {sorted(ids)}"
        return self.store.locate(ids.pop())


def run_plan(plan, store_folder):
    """Run the jobs of a plan, which may be built by hand, and return their store."""
    store = Store(Path(store_folder))
    frozen = store.root / ".job.json"
    for job in plan.jobs.values():
        freeze(job, store, frozen)
        run_job(frozen)
    frozen.unlink(missing_ok=True)
    return store


def run_study(config, folder, report=False):
    """Run a study as Snakemake would in `folder`. A second call reuses finished jobs."""
    from lexgraft.planning.planner import plan_study
    from lexgraft.store.downloads import fetch

    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        study = parse_study(config)
        plan = plan_study(study)
        fetch([job.settings for job in plan.jobs.values()])
        store = run_plan(plan, folder / study.store_dir)
        request = located(json.loads(json.dumps(report_request(study, plan, store))))
        finished = Finished(plan, store, request, folder / "results" / study.study)
        if report:
            from lexgraft.stages.report import write_report

            finished.folder.mkdir(parents=True, exist_ok=True)
            write_report(request, finished.folder)
    return finished


def validated(kind, raw, data_dir=Path(), store=None, pins=()):
    """Settings of this kind, with their paths resolved as a config's are."""
    with closing(Locator(data_dir, store, pins)) as locator:
        return TypeAdapter(kind).validate_python(raw, context=Context(locator))


def collect_metrics(request):
    """What a report would write as `metrics.parquet`."""
    from lexgraft.reporting.metrics import metrics_table, node_rows

    store = Path(request["store"])
    return metrics_table([row for node in request["nodes"] for row in node_rows(node, store)])
