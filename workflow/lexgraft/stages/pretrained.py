"""Take in a Hub model, a `transformers` folder or an earlier artifact as an encoder."""

import shutil

import torch

from lexgraft.config.encoders import ImportJob
from lexgraft.models.checkpoint import has_part, load_model, save_model, save_part
from lexgraft.models.pretrained import import_head, import_model
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    folder = work.settings(ImportJob).pretrained.path
    # A checkpoint without a pooler gets a random one.
    torch.manual_seed(0)
    if has_part(folder, "encoder"):
        model = load_model({"encoder": folder})
        for file in folder.glob("head.*"):
            shutil.copyfile(file, work.output / file.name)
    else:
        model = import_model(folder)
        if ready := import_head(folder, model):
            head, labels = ready
            save_part(head, {"kind": head.kind, "labels": labels}, work.output, "head")
    work.record("parameters", sum(weight.numel() for weight in model.parameters()), split="train")
    save_model(model, work.output)
