"""Take in a Hub model, a `transformers` folder or an earlier artifact as an encoder."""

import torch

from lexgraft.models.checkpoint import has_part, load_model, save_model
from lexgraft.models.pretrained import import_model
from lexgraft.study.schema.encoders import ImportJob
from lexgraft.study.work import Work


def run(work: Work) -> None:
    folder = work.settings(ImportJob).pretrained.path
    # A checkpoint without a pooler gets a random one.
    torch.manual_seed(0)
    model = load_model({"encoder": folder}) if has_part(folder, "encoder") else import_model(folder)
    work.record("parameters", sum(weight.numel() for weight in model.parameters()), split="train")
    save_model(model, work.output)
