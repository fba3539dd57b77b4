"""Tells without labels whether a new lexicon carries meaning.

The encoder reads held-out L2 sentences through the new lexicon, and their translations through its
own. The closer the two vectors of a pair, the more of what a head learned in the L1 will hold.
"""

import torch
from scipy.special import stdtrit
from torch import Tensor

from lexgraft.alignment.held_out import read_held_out
from lexgraft.models.model import Model
from lexgraft.spec.work import Work
from lexgraft.tasks.retrieval import sentence_vectors, usual_layer
from lexgraft.training.device import Device


def check_meaning(work: Work, original: Model, grafted: Model, device: Device) -> None:
    """Records the scores, and adds to the facts that each swap of this lexicon repeats."""
    pairs = read_held_out(work.inputs["words"]).to_pydict() if "words" in work.inputs else {}
    work.facts["meaning_checked"] = bool(count := len(pairs.get("l2", [])))
    if not count:
        return
    layer = usual_layer(original.encoder)
    wanted = sentence_vectors(original, pairs["l1"], layer, device)
    cosines = {}
    for condition, model in {"model": grafted, "no-swap": original}.items():
        similarity = sentence_vectors(model, pairs["l2"], layer, device) @ wanted.T
        cosines[condition] = similarity.diagonal()
        found = similarity.argmax(1) == torch.arange(count)
        for metric, values in {"meaning": cosines[condition], "translations_found": found}.items():
            work.record(
                metric, float(values.float().mean()), split="test", n=count, condition=condition
            )
    gains = cosines["model"] - cosines["no-swap"]
    gain, margin = float(gains.mean()), _margin(gains)
    work.record("gain", gain, split="test", n=count)
    work.record("gain_margin", margin, split="test", n=count)
    work.facts["graft_check"] = work.facts.get("graft_check", {}) | {
        "graft_meaning": float(cosines["model"].mean()),
        "graft_failed": float(gain + margin < 0),
    }


def _margin(values: Tensor) -> float:
    """Half of the 95% interval of their mean."""
    return float(stdtrit(len(values) - 1, 0.975) * float(values.std()) / len(values) ** 0.5)
