"""Where a job computes, and in which precision."""

import os
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

import torch

from lexgraft.config.jobs import Facts
from lexgraft.errors import UserError
from lexgraft.models.patches import CPU_PRODUCTS, multiply_fp32_in_onednn


@dataclass(frozen=True)
class Device:
    place: torch.device
    bf16: bool
    rank: int = 0
    processes: int = 1

    @property
    def precision(self) -> str:
        return "bf16" if self.bf16 else "fp32"

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.bf16 else torch.float32

    @property
    def facts(self) -> Facts:
        on_gpu = self.place.type == "cuda"
        name = torch.cuda.get_device_name(self.place) if on_gpu else "cpu"
        return {"device": name, "precision": self.precision}

    @property
    def scoring_tokens(self) -> int:
        """Batch size where no gradient is kept: what stays in a CPU's cache, or fills a GPU."""
        return 16384 if self.place.type == "cuda" else 2048

    def autocast(self) -> AbstractContextManager[None]:
        return torch.autocast(self.place.type, torch.bfloat16, enabled=self.bf16)


def prepare_device() -> Device:
    """Choose the CUDA GPU if there is one, and bf16 if the hardware multiplies in it, and set
    torch's options for the whole process to suit. In a user's process, use `borrowed_device`."""
    if torch.cuda.is_available() or int(os.environ.get("LEXGRAFT_GRANTED_GPUS", 0)):
        place = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        _start_gpu(place)
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        # By default cuDNN rounds the fp32 of LSTMs and convolutions to ten bits.
        torch.backends.cudnn.allow_tf32 = False
        # cuDNN's attention plans anew for each shape, and few batches share theirs.
        torch.backends.cuda.enable_cudnn_sdp(False)
    else:
        place = torch.device("cpu")
        abilities = torch.cpu.get_capabilities()
        native = bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
        # Decaying moments and saturated gates reach the range where a CPU is 100 times slower.
        torch.set_flush_denormal(True)
        # Each sentence length has some 35 compiled kernels, and by default 1,024 are kept.
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "4096")
        if native and not abilities.get("amx_bf16"):
            multiply_fp32_in_onednn()
    forced = override("LEXGRAFT_PRECISION", "bf16", "fp32")
    bf16 = forced == "bf16" if forced else native
    return Device(place, bf16, int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))


def _start_gpu(place: torch.device) -> None:
    """A card that the wheel has no kernels for is listed as usable, so a product is tried."""
    try:
        torch.cuda.init()
        torch.cuda.set_device(place)
        ones = torch.ones(2, 2, device=place)
        (ones @ ones).sum().item()
    except (AssertionError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise UserError(
            f"PyTorch {torch.__version__} cannot use the GPU: {cause}. Install the wheel that fits "
            "the card and its driver (https://pytorch.org/get-started/locally/), or stay on the "
            "CPU: with `snakemake --resources gpu=0`, or elsewhere an empty CUDA_VISIBLE_DEVICES."
        ) from error


def override(variable: str, first: str, second: str) -> str | None:
    """Which of the two the environment asks for, if either."""
    choice = os.environ.get(variable) or None
    if choice not in (None, first, second):
        raise UserError(f"{variable} is `{choice}`; it may be `{first}` or `{second}`.")
    return choice


@contextmanager
def borrowed_device() -> Iterator[Device]:
    """In a user's process, where our choice of products would make some of torch's calls fail."""
    before, cudnn_attention = CPU_PRODUCTS.fp32_precision, torch.backends.cuda.cudnn_sdp_enabled()
    cudnn_tf32 = torch.backends.cudnn.allow_tf32
    # There is no call that asks for this setting.
    flushed = bool(torch.tensor(torch.finfo().tiny) / 2 == 0)
    try:
        yield prepare_device()
    finally:
        CPU_PRODUCTS.fp32_precision = before
        torch.backends.cuda.enable_cudnn_sdp(cudnn_attention)
        torch.backends.cudnn.allow_tf32 = cudnn_tf32
        torch.set_flush_denormal(flushed)


def derived_seed(seed: int, *purpose: object) -> int:
    """Separate streams, or an L2 table would start as a copy of the L1 table of the same seed."""
    return zlib.crc32(repr((seed, *purpose)).encode())
