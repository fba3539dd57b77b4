"""A batch's loss and gradients as one compiled graph, which a GPU replays as a CUDA graph."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from lexgraft.models.patches import embedding_gradient
from lexgraft.spec.work import Work
from lexgraft.training.batching import Batch
from lexgraft.training.device import Device, override
from lexgraft.training.parallel import Loss

log = logging.getLogger(__name__)

# On two cores, compiling takes some 20 seconds and saves about 4 for every million tokens.
FEWEST_TOKENS = 5_000_000

Step = Callable[[Batch], tuple[Tensor, list[Tensor | None]]]


def compiling_pays(tokens: float) -> bool:
    """Never decided by a clock, so that a resumed run rounds as an unbroken one does."""
    choice = override("LEXGRAFT_COMPILE", "always", "never")
    return choice == "always" if choice else tokens >= FEWEST_TOKENS


def compiled_backward(
    work: Work, module: nn.Module, loss: Loss, device: Device, plain: Loss
) -> Loss:
    """Does what `plain` does, and leaves to it the batches of an unusual shape."""
    trained = [weight for weight in module.parameters() if weight.requires_grad]
    steps: dict[int, Step] = {}
    failed = False

    def backward(batch: Batch) -> Tensor:
        nonlocal failed
        if failed or batch.slots is None:
            return plain(batch)
        if batch.source not in steps:
            log.info("compiling the training step")
            started = time.monotonic()
            try:
                steps[batch.source] = compile_step(module, trained, loss, device, batch)
            except Exception as error:  # Many laptops and compute nodes have no C++ compiler.
                log.warning("training without compilation, which failed: %s", error)
                failed = True
                return plain(batch)
            seconds = time.monotonic() - started
            work.facts["compile_seconds"] = work.facts.get("compile_seconds", 0) + seconds
        value, gradients = steps[batch.source](batch)
        for weight, gradient in zip(trained, gradients, strict=True):
            weight.grad = gradient
        return value

    return backward


def compile_step(
    module: nn.Module, trained: Sequence[Tensor], loss: Loss, device: Device, example: Batch
) -> Step:
    """Operators are recorded from one run, as `torch.compile` cannot follow our hooks by itself."""
    from torch.fx.experimental.proxy_tensor import make_fx

    weights, on_gpu = list(module.parameters()), device.place.type == "cuda"

    def inputs(batch: Batch) -> tuple[Any, ...]:
        count = torch.full((), batch.count, device=device.place)
        # As inputs, the weights do not become constants of the graph.
        return weights, batch.to(device.place).columns, count

    def gradients(_weights: list[Tensor], columns: dict[str, Tensor], count: Any) -> Any:
        with device.autocast():
            value = loss(replace(example, columns=columns, count=count))
        parts = torch.autograd.grad(value, trained, allow_unused=True)
        # Fused AdamW reads a gradient in the order of its weight.
        return value.detach(), [None if part is None else part.contiguous() for part in parts]

    @torch.no_grad()
    def step(batch: Batch) -> tuple[Tensor, list[Tensor | None]]:
        torch.compiler.cudagraph_mark_step_begin()
        value, parts = graph(*inputs(batch))
        # The next replay overwrites a CUDA graph's outputs.
        return value.clone(), parts

    replaced = (
        {} if on_gpu else {torch.ops.aten.embedding_dense_backward.default: embedding_gradient}
    )
    options: Any = {
        "triton.cudagraphs": on_gpu,
        # A CPU then draws the same dropout masks as without compilation.
        "fallback_random": not on_gpu,
        "compile_threads": torch.get_num_threads(),
    }
    with torch.random.fork_rng([device.place] if on_gpu else []):
        recorded = make_fx(gradients, replaced)(*inputs(example))
        graph = torch.compile(recorded, fullgraph=True, dynamic=False, options=options)
        # A CUDA graph is recorded on the second call, and first replayed on the third.
        for _ in range(3 if on_gpu else 1):
            step(example)
    return step
