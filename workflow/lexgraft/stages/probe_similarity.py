"""Correlate the cosine of two words in context with graded similarity, at every layer."""

from functools import partial

import torch

from lexgraft.config.probes import SimilarityJob
from lexgraft.probing.examples import read_tasks
from lexgraft.probing.features import load_subject, word_features
from lexgraft.probing.scoring import ScoreRecorder, main_score, score
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    settings = work.settings(SimilarityJob)
    tasks, sentences = read_tasks(work, settings)
    model, device, record = load_subject(work, settings)
    features = word_features(model, device, sentences, settings.subword, work.scratch)
    for name, task in tasks.items():
        scores = {}
        for split in sorted(task.splits.keys() - {"train"}):
            first, second = (features[:, rows] for rows in task.splits[split].rows.T)
            scores[split] = score(task, split, torch.cosine_similarity(first, second, dim=2))
        # Without dev data there is nothing to choose on, so the top layer answers.
        layer = len(features) - 1
        if "dev" in scores:
            layer = int(main_score(scores["dev"]).argmax())
            record("best_layer", layer, split="dev", task=name)
        for split in scores:
            ScoreRecorder(partial(record, task=name), task, layer).add(split, scores[split])
