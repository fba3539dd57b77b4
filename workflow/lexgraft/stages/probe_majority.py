"""Score the baselines that need no model."""

from functools import partial

from lexgraft.config.probes import MajorityJob
from lexgraft.probing.controls import majority
from lexgraft.probing.examples import read_tasks
from lexgraft.probing.scoring import ScoreRecorder, score
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    settings = work.settings(MajorityJob)
    tasks, sentences = read_tasks(work, settings)
    for name, task in tasks.items():
        for condition in settings.conditions:
            by_word = condition == "word-majority"
            # One value for all words has no correlation with anything.
            if not (task.classes or by_word):
                continue
            rows = ScoreRecorder(partial(work.record, task=name, condition=condition), task)
            for split, predicted in majority(task, sentences.words, by_word).items():
                rows.add(split, score(task, split, predicted[None]))
