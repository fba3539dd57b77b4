"""The model that a probe job looks into."""

from collections.abc import Callable
from functools import partial

from lexgraft.config.probes import OnModel
from lexgraft.models.checkpoint import load_model
from lexgraft.models.model import Model
from lexgraft.spec.work import Work
from lexgraft.training.device import Device, prepare_device


def load_subject(work: Work, settings: OnModel) -> tuple[Model, Device, Callable[..., None]]:
    """The frozen model on its device, and a `work.record` that marks a checkpoint's rows."""
    inputs = dict(work.inputs)
    if settings.checkpoint is not None:
        inputs["encoder"] = inputs["encoder"] / "checkpoints" / str(settings.checkpoint)
    device = prepare_device()
    work.facts.update(device.facts)
    model = load_model(inputs).requires_grad_(False).to(device.place)
    return model, device, partial(work.record, step=settings.checkpoint)
