"""`lexgraft plan`: what will run and why, and what is cached."""

import argparse
import shlex

from lexgraft.cli.study_options import add_study_options, chosen_study
from lexgraft.running.accepting import acceptable
from lexgraft.running.causes import Causes
from lexgraft.running.planned import PlannedStudy
from lexgraft.running.references import check_owner
from lexgraft.store.artifacts import STAGES
from lexgraft.store.downloads import missing

add_arguments = add_study_options


def run(arguments: argparse.Namespace) -> None:
    planned = chosen_study(arguments)
    check_owner(planned)
    causes = Causes(planned)
    rows = [("cached", artifact.id, "") for artifact in planned.finished.values()]
    rows += [("run", job.id, causes.of(job)) for job in planned.pending]
    if planned.report_is_current():
        rows.append(("cached", "report", ""))
    else:
        rows.append(("run", "report", causes.of_report()))
    width = max(len(name) for _, name, _ in rows)
    for action, name, cause in rows:
        print(f"{action:<8}{name:<{width}}  {cause}".rstrip())
    for source in missing([job.settings for job in planned.pending]):
        print(f"{'fetch':<8}{getattr(source, 'url', None) or getattr(source, 'name', source.path)}")
    _offer_accepting(planned, arguments)
    to_run = sum(action == "run" for action, _, _ in rows)
    print(f"\n{planned.study.study}: {to_run} to run, {len(rows) - to_run} cached")


def _offer_accepting(planned: PlannedStudy, arguments: argparse.Namespace) -> None:
    if earlier := acceptable(planned, STAGES):
        stages = {planned.plan.jobs[digest].stage for digest in earlier}
        command = ["lexgraft", "accept", *(stage for stage in STAGES if stage in stages)]
        if str(arguments.configfile) != "config.yaml":
            command += ["--configfile", str(arguments.configfile)]
        if arguments.config:
            command += ["--config", *arguments.config]
        print(
            f"\nFor {len(earlier)} of the jobs to run, only lexgraft's code has changed. To keep "
            f"their results, for all of these stages or some:\n    {shlex.join(command)}"
        )
