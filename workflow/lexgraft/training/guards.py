"""What every training run is watched for: frozen weights that move, NaN, and SIGTERM."""

import hashlib
import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn

from lexgraft.errors import UserError


def _frozen_digests(module: nn.Module) -> dict[str, bytes]:
    return {
        name: hashlib.sha256(weight.detach().cpu().contiguous().numpy().data).digest()
        for name, weight in module.named_parameters()
        if not weight.requires_grad
    }


@contextmanager
def frozen_stays_frozen(module: nn.Module) -> Iterator[None]:
    before = _frozen_digests(module)
    yield
    after = _frozen_digests(module)
    if moved := [name for name in before if before[name] != after.get(name)]:
        raise RuntimeError(f"Frozen weights changed in training: {', '.join(moved)}")


def check_finite(losses: list[float], last_step: int, rate: float) -> None:
    for step, loss in enumerate(losses, last_step - len(losses) + 1):
        if not math.isfinite(loss):
            raise UserError(
                f"The loss became NaN or infinite at step {step}. The likely cause is "
                f"`learning_rate` ({rate:g}): lower it, or raise `warmup`."
            )


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turns SIGTERM into an event, so that the step can end and be saved."""
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield requested
        return
    previous = signal.signal(signal.SIGTERM, lambda *_: requested.set())
    try:
        yield requested
    finally:
        signal.signal(signal.SIGTERM, previous)
