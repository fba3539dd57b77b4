"""Train a linear language model on every layer, to show how near each is to that objective."""

import torch

from lexgraft.config.probes import Fitting, LanguageModelJob
from lexgraft.probing.features import near_device
from lexgraft.probing.fitting import Fitter
from lexgraft.probing.language_model import prediction_task
from lexgraft.probing.scoring import ScoreRecorder
from lexgraft.probing.subject import load_subject
from lexgraft.spec.work import Work
from lexgraft.training.device import derived_seed

FITTING = Fitting(classifier="linear", min_steps=500)


def run(work: Work) -> None:
    settings = work.settings(LanguageModelJob)
    model, device, record = load_subject(work, settings)
    task, features = prediction_task(model, device, work.inputs["ids"], settings, work.scratch)
    no_sentences = torch.tensor([0, features.shape[1]])
    seed = derived_seed(work.seed, "probes")
    fitter = Fitter(near_device(features, device), no_sentences, FITTING, seed, device)
    probes = fitter.fit(task, lambda probes: -fitter.total_loss(probes, task.splits["dev"]))
    losses = {
        split: fitter.total_loss(probes, task.splits[split]) / len(task.splits[split])
        for split in ("dev", "test")
    }
    best = int(losses["dev"].argmin())
    record("best_layer", best, split="dev")
    for split, loss in losses.items():
        scores = {"perplexity": loss.exp()} if model.encoder.body.causal else {"masked_loss": loss}
        ScoreRecorder(record, task, best).add(split, scores)
