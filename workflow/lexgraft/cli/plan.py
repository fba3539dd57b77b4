"""`lexgraft plan`: what will run and why, and what is cached."""

import argparse

from lexgraft.cli.study_options import add_study_options, chosen_study
from lexgraft.running.causes import Causes
from lexgraft.study.fetching import missing

add_arguments = add_study_options


def run(arguments: argparse.Namespace) -> None:
    planned = chosen_study(arguments)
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
    to_run = sum(action == "run" for action, _, _ in rows)
    print(f"\n{planned.study.study}: {to_run} to run, {len(rows) - to_run} cached")
